// The table of columns: show only the controls that apply, find columns, and set many at once.

const form = document.getElementById("choices");
const find = document.getElementById("find");
const show = document.getElementById("show");
const keys = [...form.querySelectorAll("select[data-key]")];
const columns = [...form.querySelectorAll(".columns tbody tr")].map((row, at) => ({
  row,
  position: String(at),
  words: plain(row.cells[0].textContent),
  note: row.querySelector("[data-note]"),
  problem: row.querySelector(".tag-bad"),
  tag: row.querySelector(".tag-info"),
  use: row.querySelector("[name^=use]"),
  kind: row.querySelector("[name^=kind]"),
  protect: row.querySelector("[name^=protected]"),
  subgroup: row.querySelector("[name^=subgroup]"),
  na: row.querySelector("[data-na]"),
  missing: row.querySelector("[name^=missing]"),
}));

function plain(text) {
  return text.toLowerCase().replace(/[\s_-]+/g, " ");
}

const keyOf = (column) => keys.find((key) => key.value === column.position)?.dataset.key;
const isFeature = (column) => !keyOf(column) && ["", "keep"].includes(column.use.value);
const usedAs = (use) => (column) => !keyOf(column) && column.use.value === use;
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

const FILTERS = {
  "": () => true,
  features: isFeature,
  categories: (column) => isFeature(column) && column.kind.value === "category",
  detail: usedAs("detail"),
  ignore: usedAs("ignore"),
  noted: (column) => column.problem || (column.note && !column.note.hidden),
};

function showControls() {
  for (const column of columns) {
    const key = keyOf(column);
    Object.assign(column.tag, { hidden: !key, textContent: key ?? "" });
    column.use.hidden = Boolean(key);
    column.subgroup.hidden = Boolean(key) || usedAs("ignore")(column);
    column.kind.hidden = column.protect.hidden = !isFeature(column);
    column.missing.hidden = ["Patient ID", "Period"].includes(key) || usedAs("ignore")(column);
    if (column.na) column.na.hidden = usedAs("ignore")(column) || column.kind.value === "number";
    if (column.note) column.note.hidden = Boolean(key) || column.use.value === "detail";
    column.row.classList.toggle("ignored", usedAs("ignore")(column));
  }
  document.getElementById("tally").textContent = [
    counted(columns.filter(isFeature).length, "feature"),
    counted(columns.filter(FILTERS.detail).length, "detail"),
    `${columns.filter(FILTERS.ignore).length} ignored`,
  ].join(", ");
}

function filter() {
  for (const column of columns) {
    column.row.hidden = !(column.words.includes(plain(find.value)) && FILTERS[show.value](column));
  }
  const shown = columns.filter((column) => !column.row.hidden).length;
  document.getElementById("shown").textContent = `Make the ${shown} shown`;
}

// A column that would be left out has no plain "Feature" choice, and so is never kept in bulk.
function setShown(use) {
  for (const column of columns) {
    const offered = [...column.use.options].some((option) => option.value === use);
    if (offered && !column.row.hidden && !keyOf(column)) column.use.value = use;
  }
  showControls();
}

form.addEventListener("change", showControls);
find.addEventListener("input", filter);
show.addEventListener("change", filter);
for (const button of form.querySelectorAll("[data-use]")) {
  button.addEventListener("click", () => setShown(button.dataset.use));
}
// Enter in a text box would start the import.
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
});
showControls();
filter();
