// Keeps the documents that are ticked for export while the user pages, sorts and searches, in this tab only.
const form = document.getElementById("export");
const boxes = [...document.querySelectorAll("input[type=checkbox][form=export]")];
const count = form.querySelector("[data-with-ticks]");
const clearButton = form.querySelector("[data-clears-ticks]");
const key = `ticks ${form.dataset.ticksOf}`;

const storedTicks = () => new Set(JSON.parse(sessionStorage.getItem(key)));

const show = () => {
  const ticks = storedTicks();
  for (const box of boxes) box.checked = ticks.has(box.value);
  const elsewhere = ticks.size - boxes.filter((box) => box.checked).length;
  const note = elsewhere ? ` (${elsewhere.toLocaleString("en")} not on this page)` : "";
  count.textContent = `Export the ${ticks.size.toLocaleString("en")} ticked${note}:`;
  count.hidden = ticks.size === 0;
  clearButton.hidden = ticks.size === 0;
  form.querySelector("[data-without-ticks]").hidden = ticks.size > 0;
  // In one field, since there may be more ticks than a form may have fields.
  form.querySelector("[name=id]").value = [...ticks].join(" ");
};

for (const box of boxes) {
  box.addEventListener("change", () => {
    const ticks = storedTicks();
    if (box.checked) ticks.add(box.value);
    else ticks.delete(box.value);
    sessionStorage.setItem(key, JSON.stringify([...ticks]));
    show();
  });
}

clearButton.addEventListener("click", () => {
  sessionStorage.removeItem(key);
  show();
});

// The Back button shows a page as it was left, with the ticks of that time.
window.addEventListener("pageshow", show);
show();
