// The worklist's selection, and the patient page's saves, keys, dialogs and records.

const on = (type, selector, handle) =>
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });

const byId = (id) => document.getElementById(id);

// A search looks through everyone, so choosing a view ends it.
on("click", "button.view", () => (byId("search").value = ""));

// Ticks are kept here, by patient, so that they outlast the rows that each answer redraws.
// Each is the box as it was ticked, so a change since then is refused, until the user has been told.
const selection = new Map();
const rowBoxes = () => [...document.querySelectorAll("[name=entries]")];

function showSelection() {
  const boxes = rowBoxes();
  const here = boxes.filter((box) => (box.checked = selection.has(box.dataset.patient)));
  if (boxes.length) {
    byId("all").checked = here.length === boxes.length;
    byId("all").indeterminate = here.length > 0 && here.length < boxes.length;
  }
  const elsewhere = selection.size - here.length;
  byId("selected").textContent = selection.size;
  byId("elsewhere").textContent = elsewhere ? `${elsewhere} not on this page` : "";
  byId("several").hidden = selection.size === 0;
}

on("change", ".pick input", (changed) => {
  for (const box of changed.id === "all" ? rowBoxes() : [changed]) {
    if (changed.checked) selection.set(box.dataset.patient, box);
    else selection.delete(box.dataset.patient);
  }
  showSelection();
});
on("reset", "#several", () => {
  selection.clear();
  showSelection();
});
on("htmx:configRequest", "#several", (_, { detail }) => {
  const boxes = [...selection.values()];
  boxes.forEach((box) => detail.formData.append("entries", box.value));
  detail.formData.set("seen", boxes.map((box) => `${box.value}:${box.dataset.seen}`).join(" "));
});
on("htmx:afterSwap", "#list", (list) => {
  const saved = list.querySelector("[data-saved]")?.dataset.saved;
  saved?.split(" ").forEach((patient) => selection.delete(patient));
  for (const box of saved === undefined ? [] : rowBoxes()) {
    if (selection.has(box.dataset.patient)) selection.set(box.dataset.patient, box);
  }
  if (saved && selection.size === 0) byId("several").reset();
  else if (byId("several")) showSelection();
});

on("click", ".pager [name=page]", () => byId("query").scrollIntoView());

on("click", "[data-opens]", (button) => {
  const { opens, key, about } = button.dataset;
  const dialog = byId(`dialog-${opens}`);
  if (key) {
    dialog.querySelector("[data-key]").value = key;
    dialog.querySelector("[data-about]").textContent = about;
  }
  // A closed dialog gives the focus back, which an item of a closed menu could not take.
  button.closest(".dropdown")?.querySelector(".dropdown-toggle").focus();
  dialog.showModal();
});
on("click", "[data-copies]", async (button) => {
  try {
    await navigator.clipboard.writeText(button.dataset.copies);
    button.textContent = "Copied";
  } catch {
    button.textContent = "The browser did not allow copying";
  }
});
on("click", "[data-closes]", (button) => button.closest("dialog").close());
on("click", "#print", () => print());

on("click", "button.value", (button) => {
  const records = byId(button.getAttribute("aria-controls"));
  records.hidden = !records.hidden;
  button.ariaExpanded = !records.hidden;
});

// Saves take turns. A form is read when its turn comes, so it need wait only once, and only the
// last answer redraws. htmx's own queue would stall at a form that has left the page.
const waiting = new Map();
let isSaving = false;

function saveNext() {
  for (const [form, send] of waiting) {
    if (isSaving) return;
    waiting.delete(form);
    send(true);
  }
}
on("htmx:confirm", ".saving form", (form, event) => {
  event.preventDefault();
  waiting.set(form, event.detail.issueRequest);
  saveNext();
});
on("htmx:beforeSend", ".saving form", (_, { detail }) => {
  isSaving = true;
  detail.xhr.addEventListener("loadend", () => {
    isSaving = false;
    saveNext();
  });
});
// A redraw leaves open what was open.
let unfolded = [];
let isMenuOpen = false;
on("htmx:afterSwap", "#work", () => {
  for (const details of document.querySelectorAll("#work details")) {
    details.open ||= unfolded.includes(details.id) || details.querySelector(":checked") !== null;
  }
  if (isMenuOpen) document.querySelector("#work [aria-expanded=false]")?.click();
});
on("htmx:beforeSwap", "#work", (work, { detail }) => {
  unfolded = [...work.querySelectorAll("details[open]")].map(({ id }) => id);
  isMenuOpen = work.querySelector(".dropdown-menu.show") !== null;
  if (waiting.size) detail.swapOverride = "none";
  if (detail.xhr.getResponseHeader("X-Saved")) clearSaved(detail.requestConfig);
});

// Whatever was typed after the request left is not saved yet, and stays.
function clearSaved({ elt: form, formData }) {
  if (formData.getAll("interventions").includes(byId("written")?.value)) byId("written").value = "";
  if (form.closest("dialog") && (form.elements.note?.value ?? null) === formData.get("note")) {
    form.reset();
    form.closest("dialog").close();
  }
}

// Each answer brings the contacts as they are now, which must not replace what is being typed.
on("htmx:oobBeforeSwap", "#contact-fields", (fields, { detail }) => {
  const isInUse = fields.closest("[open]") || [...fields.querySelectorAll("input")].some(isEdited);
  if (isInUse && !detail.fragment.querySelector("[data-sent]")) detail.shouldSwap = false;
});
const isEdited = (field) =>
  field.type === "checkbox"
    ? field.checked !== field.defaultChecked
    : field.value !== field.defaultValue;

on("submit", ".saving form", () =>
  document.querySelectorAll(".saving .problem").forEach((each) => each.replaceChildren()),
);
on("htmx:afterRequest", ".saving", (_, { detail }) => {
  const [form, refusal] = [detail.requestConfig.elt, byId("refusal").firstChild];
  if (refusal) form.querySelector("dialog[open] .problem")?.replaceChildren(refusal);
  refusal?.scrollIntoView({ block: "nearest" });
  // A tick that did not go through must not look saved. After a 401, session.js sends it again.
  const isLost = !detail.successful && detail.xhr.status !== 401;
  if (isLost && form.matches(".planned form") && !waiting.has(form)) form.reset();
});

const hasUnsavedWork = () =>
  selection.size + waiting.size > 0 ||
  document.querySelector("#choose :checked") ||
  [...document.querySelectorAll("#written, .saving textarea")].some((field) => field.value) ||
  [...document.querySelectorAll("#contact-fields input, #dialog-task [name=name]")].some(isEdited);

on("click", "a[href]:not([href^='#'])", (_, event) => {
  const leaves = !(event.ctrlKey || event.metaKey || event.shiftKey);
  if (leaves && hasUnsavedWork() && !confirm("Leave without saving what you ticked or typed?")) {
    event.preventDefault();
  }
});

on("htmx:afterSettle", "#work", () => {
  if (byId("replaced") && !byId("refusal").firstChild && !isAtWork()) location.reload();
  // A save redraws the button that had the focus, which would send the keyboard back to the top.
  if (document.activeElement === document.body) byId("status").focus({ preventScroll: true });
});
const isAtWork = () => hasUnsavedWork() || document.querySelector("dialog[open]");

const STEPS = { ArrowLeft: "prev", ArrowRight: "next" };
document.addEventListener("keydown", (event) => {
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  const busy = event.target.closest("input:not([type=checkbox]), textarea, select, .dropdown");
  if (modified || busy || document.querySelector("dialog[open]")) return;
  document.querySelector(`.steps [rel=${STEPS[event.key]}]`)?.click();
});
