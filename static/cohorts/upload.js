// Refuse a file past its limit before it is sent, and show that a large one is on its way.

for (const input of document.querySelectorAll("input[data-most-bytes]")) {
  input.addEventListener("change", () => {
    const tooLarge = input.files[0]?.size > Number(input.dataset.mostBytes);
    input.setCustomValidity(tooLarge ? input.dataset.refusal : "");
    if (tooLarge) input.reportValidity();
  });
}

const button = document.querySelector("#upload button");
const label = button.textContent;
button.form.addEventListener("submit", () => {
  Object.assign(button, { disabled: true, textContent: "Uploading…" });
});
addEventListener("pageshow", () => Object.assign(button, { disabled: false, textContent: label }));
