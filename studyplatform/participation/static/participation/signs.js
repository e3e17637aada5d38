// Log pasted text, by its length alone, and signs that a program is filling in the page.
// This runs only on pages that follow the one which tells the participant of it.

import { answerFields, isOption } from "./drafts.js";

const PASTING = ["insertFromPaste", "insertFromDrop", "insertFromPasteAsQuotation"];

const valueOf = (field) => (isOption(field) ? field.checked : field.value);
const plain = (text) => text.replace(/\s+/g, " ").trim();

export function logSigns(form, log) {
  if (navigator.webdriver) log("automation", null, "webdriver");
  for (const box of form.querySelectorAll("textarea")) logPasting(box, log);
  logScriptedAnswers(form, log);
}

function logPasting(box, log) {
  let own = ""; // What they last cut or copied from the box. Moving one's own words is not pasting.
  let arriving = "";
  for (const kind of ["cut", "copy", "dragstart"]) {
    box.addEventListener(kind, () => (own = plain(box.value.slice(box.selectionStart, box.selectionEnd))));
  }
  box.addEventListener("paste", (event) => (arriving = plain(event.clipboardData?.getData("text") ?? "")));
  box.addEventListener("drop", (event) => (arriving = plain(event.dataTransfer?.getData("text") ?? "")));
  box.addEventListener("input", (event) => {
    const isPasted = PASTING.includes(event.inputType) && arriving && arriving !== own;
    if (isPasted) log("paste", null, `${arriving.length} characters`);
  });
}

// A person's every change comes with an event that the browser vouches for.
function logScriptedAnswers(form, log) {
  const fields = answerFields(form);
  const vouchedFor = new Map(fields.map((field) => [field, valueOf(field)]));
  let isScripted = false;
  form.addEventListener("click", (event) => (isScripted ||= !event.isTrusted));
  form.addEventListener("input", ({ isTrusted, target }) => isTrusted && vouchedFor.set(target, valueOf(target)));
  form.addEventListener("submit", () => {
    isScripted ||= fields.some((field) => valueOf(field) && valueOf(field) !== vouchedFor.get(field));
    if (isScripted) log("automation", null, "scripted answer");
  });
}
