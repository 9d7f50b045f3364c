// Fetches the images: the live ones, or those of the time that the slider is at.

import { askImage, explain, Refusal, repeat } from "./api.js";
import { byId, find, write } from "./dom.js";
import { clock, duration } from "./format.js";
import { fetchLatestSpheroids, fetchStoredSpheroids } from "./spheroids.js";
import { on, set, state, update } from "./state.js";

const FRAME_MS = 125;
const slider = find("#time", HTMLInputElement);
const STEPS = Number(slider.max);

/** What was last asked for. While it stays the same, asking again would bring the same images. */
let asked = "";
let problem = "";

/** @param {Status} status */
async function latest(status) {
  // After a restart into a pause there are only stored images.
  if (status.counters.imaged > 0) return askImage();
  return askImage(status.elapsed_s);
}

async function fetchImage() {
  const { status, past_s, epoch } = state;
  if (!status || state.offline) return 1000;
  const flowing = past_s === null && status.state === "imaging" && status.frame_rate > 1;
  const wanted = [epoch, status.run, status.state, past_s ?? `live ${status.counters.imaged}`].join();
  if (wanted === asked && !flowing) return 1000;
  let image = null;
  try {
    image = await (past_s === null ? latest(status) : askImage(past_s));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    problem = past_s === null ? "No image yet" : explain(error);
  }
  const fetchSpheroids = past_s === null ? fetchLatestSpheroids : fetchStoredSpheroids;
  // An unreadable history must not hide the image.
  const spheroids = image ? await fetchSpheroids(image.elapsed_s).catch(() => []) : [];
  if (epoch !== state.epoch) return 0;
  asked = wanted;
  if (image?.elapsed_s !== state.image?.elapsed_s || !image) set({ image });
  update({ spheroids });
  return image ? FRAME_MS : 1000;
}

function describe() {
  const { image, status, past_s } = state;
  const stale = past_s === null && (state.offline !== "" || status?.state !== "imaging");
  byId("images").classList.toggle("stale", stale);
  byId("live").ariaPressed = String(past_s === null);
  const kind = past_s !== null ? "Stored" : stale ? "Last image" : "Live";
  const text = image ? `${kind}, at ${duration(image.elapsed_s, 3)} · ${clock(image.acquired_ns)}` : problem;
  const unreliable = image?.reliable === false;
  write("image-time", unreliable ? `${text} · unreliable` : text);
  byId("image-time").classList.toggle("bad", unreliable);
  slider.ariaValueText = past_s === null ? "Live" : duration(past_s, 3);
}

/** The slider is left alone while it is in use. */
function place() {
  if (state.past_s === null) slider.valueAsNumber = STEPS;
  else if (document.activeElement !== slider) {
    slider.valueAsNumber = Math.min(STEPS - 1, (STEPS * state.past_s) / (state.status?.elapsed_s || 1));
  }
}

/** Shows the images of a time. @param {number} elapsed_s */
export const seek = (elapsed_s) => set({ past_s: Math.max(0, elapsed_s) });

export function startTimeline() {
  slider.oninput = () => {
    const share = slider.valueAsNumber / STEPS;
    set({ past_s: share < 1 ? share * (state.status?.elapsed_s ?? 0) : null });
  };
  byId("live").onclick = () => set({ past_s: null });
  on(["past_s", "status"], repeat(fetchImage));
  on(["past_s", "status"], place);
  on(["past_s", "status", "image", "offline"], describe);
}
