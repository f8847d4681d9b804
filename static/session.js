// Keeps a signed-in page in step with its session, which all tabs share through the server.
//
// When the session ends, the page is taken out of the document and the sign-in form stands in its
// place. A page with typed text is held in this script's memory, and put back for the same user.
(() => {
  const { user, check: checkUrl, signIn: signInUrl, limit, posted } = document.currentScript.dataset;
  const [CHECK_EVERY, CHECK_WHILE_WARNING] = [5000, 1000];
  const WARN_FOR = Math.min(120, limit / 3) * 1000;
  const warning = document.getElementById("idle-warning");
  const welcome = document.getElementById("signed-in-again");
  const lockScreen = document.getElementById("lock-screen").content;
  const isAccountPage = (url) => new URL(url, location).pathname.startsWith("/accounts/");

  let endsAt = Date.now() + limit * 1000;
  let [askedAt, answeredFor] = [Date.now(), 0];
  let activeAt = null; // Until the server has been told.
  let hasText = Boolean(posted);
  let locked = false;
  let putBack = null;

  async function check() {
    const [at, reported] = [(askedAt = Date.now()), activeAt];
    const url = new URL(checkUrl, location);
    if (reported) url.searchParams.set("quiet", Math.max(0, at - reported) / 1000);
    const headers = { "X-Polling": "true", "X-Shown-To": user };
    const state = await fetch(url, { headers }).then((answer) => answer.json()).catch(() => null);
    if (!state || at < answeredFor) return;
    answeredFor = at;
    if (activeAt === reported) activeAt = null;
    if (state.someone_else) return leave("/");
    if (!state.seconds) return askToSignIn();
    if (!state.allowed || (locked && !putBack)) return leave(location.pathname + location.search);
    endsAt = at + state.seconds * 1000;
    if (locked) unlock();
    warn();
  }

  // The page locks by its own clock too, as the server may be out of reach.
  const ticker = setInterval(() => {
    if (Date.now() >= endsAt) lock();
    if (Date.now() - askedAt >= (warning.hidden ? CHECK_EVERY : CHECK_WHILE_WARNING)) check();
    warn();
  }, 500);

  // Nothing outside an open dialog can be clicked or heard.
  const frontmost = () => document.querySelector("dialog:modal") ?? document.querySelector("main");

  function warn() {
    warning.hidden = locked || endsAt - Date.now() > WARN_FOR;
    if (!warning.hidden && warning.parentNode !== frontmost()) frontmost().append(warning);
  }

  function leave(address) {
    clearInterval(ticker);
    [locked, putBack, answeredFor] = [true, null, Infinity];
    document.body.replaceChildren();
    location.replace(address);
  }

  function lock() {
    if (locked) return;
    locked = true;
    putBack = hasText && !isAccountPage(location) ? holdPage() : null;
    document.body.replaceChildren(lockScreen.cloneNode(true));
    document.getElementById("text-kept").hidden = !putBack;
  }

  function holdPage() {
    const [parts, focused, top] = [[...document.body.children], document.activeElement, scrollY];
    const dialog = document.querySelector("dialog:modal");
    return () => {
      document.body.replaceChildren(...parts);
      dialog?.removeAttribute("open");
      dialog?.showModal();
      // htmx stops polling for an element that has left the document.
      for (const poller of document.querySelectorAll("[hx-trigger*=every]")) {
        const copy = poller.cloneNode(true);
        poller.replaceWith(copy);
        htmx.process(copy);
      }
      focused.focus();
      scrollTo(0, top);
    };
  }

  function unlock() {
    putBack();
    [locked, putBack, welcome.hidden] = [false, null, false];
    frontmost().prepend(welcome);
    // A box that saves itself has no button to press again.
    for (const box of document.querySelectorAll("[hx-trigger=change] [type=checkbox]")) {
      const isUnsaved = box.checked !== box.defaultChecked;
      if (isUnsaved) box.dispatchEvent(new Event("change", { bubbles: true }));
    }
  }

  function askToSignIn() {
    lock();
    if (!document.querySelector(".account form")) return showAccountPage(signInUrl);
  }

  async function showAccountPage(url, options) {
    const html = await fetch(url, options).then((answer) => answer.text()).catch(() => "");
    const card = new DOMParser().parseFromString(html, "text/html").querySelector(".account");
    if (!card || !locked) return;
    // Single sign-on leaves for the provider's pages, which must not replace a page that is held.
    for (const link of card.querySelectorAll("a")) {
      if (putBack) link.target = "_blank";
      else link.search = new URLSearchParams({ next: location.pathname + location.search });
    }
    document.querySelector(".account")?.replaceWith(card);
    card.querySelector("input:not([type=hidden])")?.focus();
  }

  // These come before the page's own scripts, which would not find their page while it is locked.
  for (const type of ["keydown", "input", "change", "click", "wheel", "focusin"]) {
    addEventListener(type, (event) => {
      if (locked) return event.stopImmediatePropagation();
      if (type === "input") hasText = true;
      if (type === "focusin") return;
      activeAt = Date.now();
      if (!warning.hidden && activeAt - askedAt > 200) check();
    }, { capture: true, passive: true });
  }
  addEventListener("submit", (event) => {
    // If the session has ended, the server answers with no page, and this one is still here.
    if (!locked) return setTimeout(() => event.defaultPrevented || check(), 500);
    event.preventDefault();
    event.stopImmediatePropagation();
    const body = new FormData(event.target, event.submitter);
    showAccountPage(event.target.action, { method: "POST", body }).then(check);
  }, true);

  // Each post says whose page it came from, so that it never acts in someone else's name.
  document.addEventListener("formdata", ({ target, formData }) => {
    const action = target.getAttribute("action") ?? location;
    if (target.matches("[method=post]") && !isAccountPage(action)) formData.set("shown_to", user);
  });
  document.addEventListener("htmx:configRequest", ({ detail }) => {
    detail.headers["X-Shown-To"] = user;
    if (detail.verb === "post") welcome.hidden = true;
  });
  document.addEventListener("htmx:responseError", check);
  document.addEventListener("visibilitychange", () => document.hidden || check());
})();
