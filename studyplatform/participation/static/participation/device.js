// Measure the screen and play the test clip, when Start is pressed. The server judges the result.
// The press lets a clip play even where it may not start by itself.

const PATIENCE_MS = 20000;

const form = document.querySelector("main form");
const status = form.querySelector("[data-checking]");
const video = form.querySelector("video");

function screenSize() {
  const { width, height } = screen;
  const isTouch = matchMedia("(pointer: coarse)").matches;
  // Safari gives a phone's or a tablet's size as if it were upright, however it is held.
  const isTurned = isTouch && innerWidth > innerHeight && width < height;
  return (isTurned ? [height, width] : [width, height]).map(Math.round);
}

function playsToItsEnd() {
  return new Promise((resolve) => {
    const fail = () => resolve(false);
    if (video.error) video.load();
    video.onended = () => resolve(video.videoWidth > 0);
    video.onerror = fail;
    video.play().catch(fail);
    setTimeout(fail, PATIENCE_MS);
  });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (status.textContent) return;
  status.textContent = status.dataset.checking;
  [form.elements.screen_width.value, form.elements.screen_height.value] = screenSize();
  if (video) form.elements.video_played.value = Number(await playsToItsEnd());
  form.submit();
});
form.dataset.ready = "";
