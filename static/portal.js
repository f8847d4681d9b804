// What every page does besides htmx and Bootstrap.

const polls = (element) => /every|load delay/.test(element.getAttribute("hx-trigger") ?? "");

// The server does not count polling as the user being there, so idle sessions still end.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (polls(detail.elt)) detail.headers["X-Polling"] = "true";
});

// htmx ignores a failed request, which would leave a click looking saved.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (!polls(detail.elt) && detail.successful) notice().hidden = true;
});
for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(failure, ({ detail }) => {
    const signedOut = detail.xhr.status === 401; // session.js says so.
    if (!polls(detail.elt) && !signedOut) notice().hidden = false;
  });
}
const notice = () => document.getElementById("request-failed");

// Signing in, in any tab, renews the CSRF token, so each post takes it from the cookie.
// The time that the page loaded then tells its posts from those of a later visit.
const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
document.addEventListener("formdata", ({ formData }) => {
  if (!formData.has("csrfmiddlewaretoken") || !csrfToken()) return;
  formData.set("csrfmiddlewaretoken", csrfToken());
  formData.set("page_loaded", performance.timeOrigin);
});
document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRFToken"] = csrfToken();
  detail.formData.delete("csrfmiddlewaretoken");
});

// <form data-confirm="Delete this?"> asks first.
document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// A double click acts once. On a quick link its second click lands on whatever the first one drew,
// such as the next Remove, so the server could not tell it from a new wish. Searches only read.
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}
let firstClickActed = false;
document.addEventListener("click", (event) => {
  const button = event.target.closest("button, input[type=submit]");
  const submits = button?.type === "submit" && button.form?.matches(":not([role=search])");
  const acts = submits || button?.matches("[hx-post]");
  if (event.detail === 1) firstClickActed = acts;
  if (event.detail > 1 && (acts || firstClickActed)) swallow(event);
  if (button?.matches("[hx-post].htmx-request")) swallow(event);
}, true);

// htmx would queue a form that is sent again, unchanged, before its answer has come.
const lastSent = new WeakMap();
document.addEventListener("submit", (event) => {
  const form = event.target;
  const sent = String(new URLSearchParams(new FormData(form, event.submitter)));
  const waits = form.matches(".htmx-request:not([hx-trigger])");
  if (waits && sent === lastSent.get(form)) swallow(event);
  lastSent.set(form, sent);
}, true);

// A request that is made after an answer has come is a new one, even if it reads the same.
let answers = 0;
document.addEventListener("htmx:beforeOnLoad", () => (answers += 1));
document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-Answers-Seen"] = `${performance.timeOrigin} ${answers}`;
});
