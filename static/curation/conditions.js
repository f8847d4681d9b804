// Rows of conditions: adding and removing one, and offering a feature's categories.

function offerChoices(row) {
  const list = row.querySelector("[name=feature]").selectedOptions[0].dataset.list;
  const value = row.querySelector("[name=value]");
  if (list) value.setAttribute("list", list);
  else value.removeAttribute("list");
  return list;
}

function clear(row) {
  for (const select of row.querySelectorAll("select")) select.selectedIndex = 0;
  row.querySelector("[name=value]").value = "";
  offerChoices(row);
}

document.querySelectorAll(".condition").forEach(offerChoices);

document.addEventListener("input", ({ target }) => {
  if (!target.matches(".condition [name=feature]")) return;
  const row = target.closest(".condition");
  if (offerChoices(row)) row.querySelector("[name=test]").value = "value";
});

document.addEventListener("click", ({ target }) => {
  const verb = target.dataset.condition;
  if (!verb) return;
  const all = target.closest(".conditions");
  const rows = all.querySelectorAll(".condition");
  if (verb === "add") {
    const row = rows[0].cloneNode(true);
    clear(row);
    target.before(row);
    row.querySelector("select").focus();
  } else {
    const row = target.closest(".condition");
    if (rows.length > 1) row.remove();
    else clear(row);
    all.querySelector("[data-condition=add]").focus();
    all.dispatchEvent(new Event("input", { bubbles: true }));
  }
});
