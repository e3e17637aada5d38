// Play, replay and step-by-step for a clip. Without this script the browser's own controls remain.

const INSIDE_FRAME_MS = 10; // Seeking to a frame's very edge can show the frame before it.
const TICK_MS = 250;
const LOADING_MS = 750; // For so long a clip may stand still before the button says so,
const STALLED_MS = 8000; // and for so long before it counts as failed.

// Aborting `signal` stops the clip and its download.
export function createPlayer(root, log, signal) {
  const video = root.querySelector("video");
  const playButton = root.querySelector("[data-play]");
  const errorBox = root.querySelector("[data-error]");
  const marksMs = root.dataset.marks.split(",").filter(Boolean).map(Number);
  const nowMs = () => video.currentTime * 1000;
  const currentStep = () => marksMs.findLastIndex((mark) => mark <= nowMs());
  let isTouched = false;
  let trouble = "";
  let stillMs = 0;
  let lastMs = 0;
  let retries = 0;

  // A refusal to autoplay leaves the Play button, and a broken file raises the error event.
  const play = () => video.play().catch(() => {});

  function toggle() {
    isTouched = true;
    if (video.paused) play();
    else video.pause();
  }

  function showStep(step) {
    if (!marksMs.length) return;
    isTouched = true;
    video.pause();
    const markMs = step < 0 ? 0 : marksMs[Math.min(step, marksMs.length - 1)];
    video.currentTime = (markMs + INSIDE_FRAME_MS) / 1000;
    log("step", markMs);
  }

  function showTrouble(cause, detail) {
    if (cause === trouble) return; // An error from before this script ran can still raise its event.
    trouble = cause;
    errorBox.hidden = !cause;
    for (const text of errorBox.querySelectorAll("[data-cause]")) text.hidden = text.dataset.cause !== cause;
    if (cause) log("media_error", nowMs(), detail);
  }

  const showError = () => showTrouble("error", `${video.error.code} ${video.error.message}`);

  function label() {
    const name = stillMs >= LOADING_MS ? "loading" : video.paused || video.error ? "play" : "pause";
    if (playButton.textContent !== playButton.dataset[name]) playButton.textContent = playButton.dataset[name];
  }

  // No event says in every browser that a clip hangs, so this looks at whether it moves.
  function watchProgress() {
    const isStill = nowMs() === lastMs;
    const isAwaited = (!video.paused || video.seeking) && !video.ended && !video.error;
    stillMs = isStill && isAwaited ? stillMs + TICK_MS : 0;
    lastMs = nowMs();
    if (stillMs >= STALLED_MS) showTrouble("stall", "The clip stopped loading.");
    else if (!isStill && trouble === "stall") showTrouble("");
    label();
  }

  video.controls = false;
  root.querySelector("[data-controls]").hidden = false;
  video.addEventListener("click", toggle);
  playButton.addEventListener("click", toggle);
  root.querySelector("[data-replay]").addEventListener("click", () => {
    log("replay", nowMs());
    video.currentTime = 0;
    play();
  });
  for (const button of root.querySelectorAll("[data-step]")) {
    button.addEventListener("click", () => showStep(currentStep() + Number(button.dataset.step)));
  }
  root.querySelector("[data-retry]").addEventListener("click", () => {
    showTrouble("");
    stillMs = lastMs = 0;
    // Under the same address, a browser may go on waiting for the request that hangs.
    video.src = `${video.src.split("?")[0]}?try=${++retries}`;
    play();
    playButton.focus();
  });

  for (const kind of ["play", "pause", "ended"]) {
    video.addEventListener(kind, () => {
      label();
      if (!(kind === "pause" && video.ended)) log(kind, nowMs());
    });
  }
  video.addEventListener("error", showError);
  if (video.error) showError();
  // A clip that ran in a hidden tab would be logged as watched.
  document.addEventListener("visibilitychange", () => document.hidden && video.pause(), { signal });
  const watching = setInterval(watchProgress, TICK_MS);
  signal.addEventListener("abort", () => {
    clearInterval(watching);
    video.removeAttribute("src");
    video.load();
  });

  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) {
    const onScreen = new IntersectionObserver(
      (entries) => {
        if (entries.at(-1).intersectionRatio < 0.6 || document.hidden) return;
        onScreen.disconnect();
        if (!isTouched) play();
      },
      { threshold: 0.6 },
    );
    onScreen.observe(video);
    signal.addEventListener("abort", () => onScreen.disconnect());
  }

  return { video, currentStep, showStep };
}
