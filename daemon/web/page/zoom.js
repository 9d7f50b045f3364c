// Which span of time the trends show.

import { byId, find } from "./dom.js";
import { on, set, state } from "./state.js";

const SHORTEST_S = 0.05;

const end = () => Math.max(state.status?.elapsed_s ?? 0, 1);

/** @returns {[number, number]} */
export const span = () => state.zoom ?? [0, end()];

/** @param {number} from_s @param {number} to_s */
export function zoomTo(from_s, to_s) {
  const width = Math.max(to_s - from_s, SHORTEST_S);
  const start = Math.max(0, Math.min(from_s, end() - width));
  set({ zoom: width < end() ? [start, start + width] : null });
}

/** About the time of the images, if that is in sight. @param {number} factor */
function scale(factor) {
  const [from_s, to_s] = span();
  const shown_s = state.past_s ?? (state.zoom ? NaN : to_s);
  const pivot = shown_s >= from_s && shown_s <= to_s ? shown_s : (from_s + to_s) / 2;
  zoomTo(pivot - factor * (pivot - from_s), pivot + factor * (to_s - pivot));
}

/** @param {number} share */
function move(share) {
  const [from_s, to_s] = span();
  zoomTo(from_s + share * (to_s - from_s), to_s + share * (to_s - from_s));
}

/** Each with its button and its keys. @type {[string, string[], () => void][]} */
const ACTIONS = [
  ["zoom-in", ["+", "="], () => scale(0.5)],
  ["zoom-out", ["-"], () => scale(2)],
  ["earlier", ["ArrowLeft"], () => move(-0.3)],
  ["later", ["ArrowRight"], () => move(0.3)],
  ["zoom-all", ["0", "Home"], () => set({ zoom: null })],
];

/** Two fingers zoom and move the span: the times under them stay under them. */
function listenForPinch() {
  const plots = byId("plots");
  /** The x of each finger, as a share of the plot's width. @type {Map<number, number>} */
  const fingers = new Map();
  /** The time under each finger when the second came down. @type {number[]} */
  let anchors_s = [];
  const trackFinger = (/** @type {PointerEvent} */ { pointerId, clientX }) => {
    const box = find(".u-over", HTMLElement, plots).getBoundingClientRect();
    fingers.set(pointerId, (clientX - box.x) / box.width);
  };
  plots.onpointerdown = (event) => {
    if (event.pointerType !== "touch") return;
    if (event.isPrimary) fingers.clear();
    trackFinger(event);
    const [from_s, to_s] = span();
    anchors_s = [...fingers.values()].map((share) => from_s + share * (to_s - from_s));
  };
  plots.onpointermove = (event) => {
    if (!fingers.has(event.pointerId)) return;
    trackFinger(event);
    if (fingers.size !== 2 || anchors_s.length !== 2) return;
    const [first, second] = fingers.values();
    const width_s = (anchors_s[1] - anchors_s[0]) / (second - first);
    if (width_s > 0 && width_s < Infinity) zoomTo(anchors_s[0] - first * width_s, anchors_s[0] + (1 - first) * width_s);
  };
  plots.onpointerup = plots.onpointercancel = ({ pointerId }) => fingers.delete(pointerId);
}

export function startZoom() {
  listenForPinch();
  for (const [id, , act] of ACTIONS) byId(id).onclick = act;
  byId("plots").ondblclick = () => set({ zoom: null, past_s: null });
  byId("plots").onkeydown = (event) => {
    const action = ACTIONS.find(([, keys]) => keys.includes(event.key));
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action[2]();
  };
  on(["zoom"], () => (byId("zoom-all").ariaPressed = String(state.zoom === null)));
}
