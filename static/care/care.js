// The worklist's selection, and the patient page's keys, dialogs and records.

const on = (type, selector, handle) =>
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });

// A search looks through everyone, so choosing a view ends it.
on("click", "button.view", () => (document.getElementById("search").value = ""));

on("change", ".pick input", (box) => {
  const all = document.getElementById("all");
  const boxes = [...document.querySelectorAll("[name=entries]")];
  if (box === all) boxes.forEach((each) => (each.checked = all.checked));
  const selected = boxes.filter((each) => each.checked).length;
  all.checked = selected === boxes.length;
  all.indeterminate = selected > 0 && !all.checked;
  document.getElementById("selected").textContent = selected;
});

on("click", ".pager [name=page]", () => document.getElementById("query").scrollIntoView());

on("click", "[data-opens]", ({ dataset }) => {
  const dialog = document.getElementById(`dialog-${dataset.opens}`);
  if (dataset.activity) {
    dialog.querySelector("[name=activity_id]").value = dataset.activity;
    dialog.querySelector("[data-about]").textContent = dataset.about;
  }
  dialog.showModal();
});
on("click", "[data-closes]", (button) => button.closest("dialog").close());
on("click", "#print", () => print());

on("click", "button.value", (button) => {
  const records = document.getElementById(button.getAttribute("aria-controls"));
  records.hidden = !records.hidden;
  button.ariaExpanded = !records.hidden;
});

// A save redraws the button that had the focus, which would send the keyboard back to the top.
on("htmx:afterSettle", "#work", () => {
  if (document.activeElement === document.body) {
    document.getElementById("status").focus({ preventScroll: true });
  }
});

const STEPS = { ArrowLeft: "prev", ArrowRight: "next" };
document.addEventListener("keydown", (event) => {
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  const busy = event.target.closest("input:not([type=checkbox]), textarea, select, .dropdown");
  if (modified || busy || document.querySelector("dialog[open]")) return;
  document.querySelector(`.steps [rel=${STEPS[event.key]}]`)?.click();
});
