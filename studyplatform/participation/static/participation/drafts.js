// Keep the answers that are not sent yet in the tab's storage, so that a reload wipes none.

import { restore, store } from "./storage.js";

const KEY = `${location.pathname}#draft`;

export const answerFields = (form) => [...form.querySelectorAll("input:not([type=hidden]), textarea, select")];
export const isOption = (field) => field.type === "radio" || field.type === "checkbox";

export function keepDraft(form) {
  const fields = answerFields(form);
  const page = form.elements.page.value;
  const [keptPage, values] = restore(KEY);
  if (keptPage === page && values.length === fields.length) {
    fields.forEach((field, index) => (field[isOption(field) ? "checked" : "value"] = values[index]));
  }
  const keep = () => store(KEY, [page, fields.map((f) => (isOption(f) ? f.checked : f.value))]);
  for (const kind of ["input", "change"]) form.addEventListener(kind, keep);
}

export function dropDraft() {
  store(KEY, []);
}
