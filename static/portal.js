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
    if (!polls(detail.elt)) notice().hidden = false;
  });
}
const notice = () => document.getElementById("request-failed");

// <form data-confirm="Delete this?"> asks first.
document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
