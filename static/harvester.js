const all = (selector) => [...document.querySelectorAll(selector)];

for (const input of all("[name=detected_timezone]")) input.value = Intl.DateTimeFormat().resolvedOptions().timeZone;

for (const dialog of all("dialog[open]")) {
  dialog.close();
  dialog.showModal();
  dialog.addEventListener("cancel", () => location.assign(dialog.dataset.back));
}

// data-when="kind=interval time_of_day" shows a part of a form only while that choice is made.
const showChosenParts = () => {
  for (const part of all("[data-when]")) {
    const [name, values] = part.dataset.when.split("=");
    part.hidden = !values.split(" ").includes(part.closest("form").elements[name].value);
  }
};
document.addEventListener("change", showChosenParts);
showChosenParts();

document.addEventListener("click", ({ target }) => {
  const revealed = document.getElementById(target.closest("[data-reveals]")?.dataset.reveals);
  if (!revealed) return;
  revealed.hidden = false;
  revealed.querySelector("input")?.select();
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submits]")) target.form.requestSubmit();
});

document.addEventListener("change", ({ target }) => {
  if (target.dataset.ticks) for (const box of all(`input[name=${target.dataset.ticks}]`)) box.checked = target.checked;
});

// A refresh must not take away what someone is typing, or move the keyboard's focus.
document.addEventListener("htmx:beforeSwap", (event) => {
  const { target } = event.detail;
  if (target.matches("[data-live]") && target.querySelector(":focus-visible, select:focus, :active, [form=bulk]:checked")) event.preventDefault();
});

// In the rule editor, a click on a part of the page adds its selector to the list that is chosen.
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-selector]");
  if (!button) return;
  const list = button.form.elements[button.dataset.list ?? button.form.elements.mode.value];
  const lines = list.value.split("\n").filter((line) => line.trim());
  const others = lines.filter((line) => line !== button.dataset.selector);
  list.value = (others.length < lines.length ? others : [...lines, button.dataset.selector]).join("\n");
  list.dispatchEvent(new Event("input", { bubbles: true }));
});

// A page may have more blocks than a form may have fields, so the marked ones are sent as one.
document.addEventListener("submit", ({ target }) => {
  if (target.elements.marked) target.elements.marked.value = all("[data-block]:checked").map((box) => box.dataset.block).join(" ");
});
document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-clears-marks]")) for (const box of all("[data-block]")) box.checked = false;
});

// The inferred schedule goes into the form on a click, or by itself while the user has chosen none.
const takeOffer = (button) => {
  const values = JSON.parse(button.dataset.offer);
  for (const field of button.form.querySelectorAll("#schedule [name]")) {
    const value = values[field.name] ?? "";
    if (field.matches("[type=radio], [type=checkbox]")) field.checked = [value].flat().includes(field.value);
    else if (field.name in values) field.value = value;
  }
  button.form.querySelector("#schedule details").open = values.kind === "schedule";
  for (const event of ["input", "change"]) button.form.elements.time.dispatchEvent(new Event(event, { bubbles: true }));
  button.replaceWith("It is filled in below.");
};
document.addEventListener("click", ({ target }) => target.matches("[data-offer]") && takeOffer(target));
document.addEventListener("input", ({ target }) => target.closest("#schedule")?.setAttribute("data-touched", ""));
document.addEventListener("htmx:afterSettle", () => {
  if (!document.querySelector("#schedule[data-touched]")) all("[data-offer][data-by-itself]").forEach(takeOffer);
});

// The server counts a form once. One that is reached again with the Back button is meant to count again.
let pageVisit = 0;
window.addEventListener("pageshow", () => { pageVisit = Date.now(); });
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.method === "post") formData.set("page_visit", pageVisit);
});

// The second click of a double click would replace the page that the first led to, and with it a token or a message
// that is shown only once. The pause ends by itself, since the user may have stopped the page from loading.
const REPEAT_PAUSE_MS = 5000;
let lastSent = null;
for (const type of ["pageshow", "input"]) window.addEventListener(type, () => { lastSent = null; });
document.addEventListener("submit", (event) => {
  const { target: form, submitter, timeStamp } = event;
  if (event.defaultPrevented || form.method !== "post" || form.matches("[data-downloads]")) return;
  const isSameButton = lastSent?.form === form && lastSent.submitter === submitter;
  if (isSameButton && timeStamp - lastSent.timeStamp < REPEAT_PAUSE_MS) event.preventDefault();
  else lastSent = { form, submitter, timeStamp };
});
