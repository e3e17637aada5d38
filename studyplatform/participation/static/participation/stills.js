// Pictures, and the slider that fades between two. Without this script they stand one above the other.

const STALLED_MS = 15000;

export function createSlider(root, log) {
  const range = root.querySelector("input");
  const fade = () => (root.querySelector("[data-after]").style.opacity = range.value / range.max);
  root.querySelector(".pair").classList.add("stacked");
  root.querySelector("label").hidden = false;
  range.addEventListener("input", fade);
  range.addEventListener("change", () => log("slide", null, range.value));
  fade();
}

export function watchPictures(root, log) {
  const errorBox = root.querySelector("[data-error]");

  function showError() {
    if (!errorBox.hidden) return;
    errorBox.hidden = false;
    log("media_error", null, "A picture did not load.");
  }

  const pictures = [...root.querySelectorAll("img")];
  for (const picture of pictures) {
    picture.addEventListener("error", showError);
    if (picture.loading === "lazy") continue;
    if (picture.complete && !picture.naturalWidth) showError();
    setTimeout(() => picture.complete || showError(), STALLED_MS);
    picture.addEventListener("load", () => (errorBox.hidden ||= pictures.every((p) => p.naturalWidth)));
  }
}
