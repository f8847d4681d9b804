// The keys of a feature's page. Each one presses the control that names it in `data-key`, so the
// page does nothing by key that it cannot do by click. They work only while focus is in the review.
(() => {
  const ALIASES = { arrowdown: "j", arrowup: "k", arrowright: "n", arrowleft: "p" };
  const review = () => document.getElementById("review");
  const rows = () => [...review().querySelectorAll("[data-item]")];
  const selected = () => review().querySelector("[data-item][aria-current]");
  const isTyping = () => document.activeElement.matches("#review input");
  const nameField = () => document.getElementById("intervention");

  // Keys and clicks that come while an answer is on its way wait for it, so none is lost.
  // A key waits as its name, and a click as a function that repeats it.
  let waiting = null;
  let lastItem = null;
  // Names that are typed but not yet attached, by feature, so that they outlive a redraw.
  const unattached = new Map();

  function select(row) {
    selected()?.removeAttribute("aria-current");
    row.setAttribute("aria-current", "true");
    lastItem = row.dataset.item;
  }

  // Returns whether the key meant anything.
  function press(typed) {
    const key = ALIASES[typed.toLowerCase()] ?? typed.toLowerCase();
    if (key === "j" || key === "k") {
      const row = rows()[rows().indexOf(selected()) + (key === "j" ? 1 : -1)];
      (row ?? selected()).focus();
      return true;
    }
    const named = `[data-key="${CSS.escape(key)}"]`;
    const control = selected().querySelector(named) ?? review().querySelector(named);
    if (control?.matches("input")) control.focus();
    else control?.click();
    // With no field to take it, the name that follows would be read as keys.
    if (!control && key === "i") document.getElementById("interventions").closest("section").focus();
    return Boolean(control) || key === "i";
  }

  function repeated(control) {
    if (control.matches("a")) return () => press(control.dataset.key);
    const address = control.form.getAttribute("action");
    const values = { do: control.value, name: control.form.elements.name?.value ?? "" };
    return () => htmx.ajax("POST", address, { source: "#marks", values });
  }

  function replay(key) {
    if (typeof key === "function") return key();
    const field = document.activeElement;
    if (field.matches("#review section[tabindex]")) return key === "Escape" && selected().focus();
    if (!isTyping()) return press(key);
    if (key === "Enter") field.nextElementSibling.click();
    else if (key === "Escape") selected().focus();
    else if (key === "Backspace") field.value = field.value.slice(0, -1);
    else if (key.length === 1) field.value += key;
  }

  function arrive() {
    const find = (selector) => rows().find((row) => row.matches(selector));
    const row = find("[data-edited]") ?? find(`[data-item="${lastItem}"]`) ?? find(".undecided");
    select(row ?? rows()[0]);
    selected().focus();
    if (nameField()) nameField().value ||= unattached.get(nameField().form.action) ?? "";
  }

  function announce() {
    const text = (id) => document.getElementById(id).textContent;
    document.getElementById("announcer").textContent =
      `${text("said")} ${text("feature")}: ${text("explained")} patients explained, ` +
      `${text("with-action")} with an action.`;
  }

  if (!review()) return;
  arrive();

  document.addEventListener("focusin", ({ target }) => {
    const row = target.closest("[data-item]");
    if (row) select(row);
  });

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || !key || key === "Tab") return;
    if (!waiting && !target.closest("#review")) return;
    if (!waiting && target.matches("input, section[tabindex]")) {
      if (key === "Escape") selected().focus();
      return;
    }
    // A key that is held down must not accept one feature after another.
    if (event.repeat && (waiting || !/^Arrow(Up|Down)$/.test(key))) return event.preventDefault();
    if (waiting) waiting.push(key);
    else if ((key === "Enter" && target.matches("a, button")) || !press(key)) return;
    event.preventDefault();
  });

  function holdClick(event) {
    const control = event.target.closest("#review :is(button[name=do], a[hx-boost])");
    if (!control || !waiting) return;
    event.preventDefault();
    event.stopPropagation();
    waiting.push(repeated(control));
  }
  document.addEventListener("click", holdClick, { capture: true });

  document.addEventListener("htmx:beforeRequest", ({ detail }) => {
    if (detail.target.id === "review") waiting ??= [];
  });

  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (detail.target.id !== "review" || !nameField()) return;
    const isAttached = detail.requestConfig.parameters.do === "attach";
    unattached.set(nameField().form.action, isAttached ? "" : nameField().value);
  });

  document.addEventListener("htmx:afterSettle", ({ target }) => {
    if (target.id !== "review") return;
    // After a refusal, the keys that were typed ahead may no longer mean what was intended.
    const keys = review().hasAttribute("data-refused") ? [] : (waiting ?? []);
    waiting = null;
    document.querySelector("main > .alert-success")?.remove();
    arrive();
    announce();
    while (keys.length && !waiting) replay(keys.shift());
    waiting?.push(...keys);
  });

  for (const failure of ["htmx:responseError", "htmx:sendError"]) {
    document.addEventListener(failure, () => (waiting = null));
  }
})();
