// A plan is approved as it was forecast, so an edit has to be forecast first.
document.getElementById("design").addEventListener("input", () => {
  const start = document.getElementById("start");
  if (!start) return;
  start.disabled = true;
  document.getElementById("outdated").textContent = "The plan has changed. Update the forecast first.";
});
