// The images, one for each frequency, on one colour scale.

import { createColourScale, LEVELS } from "./colours.js";
import { byId, find, html, show, svg, write } from "./dom.js";
import { frequency, signedPercent } from "./format.js";
import { EDGE, overlay } from "./overlay.js";
import { getCellSign, on, state } from "./state.js";

const SCALE_KEY = "eitd-scale";
/** Where spheroids are measured: one of 0.5 mm peaks near −0.15. */
const SPHEROID_SCALE = "0.2";
const scale = find("#scale", HTMLSelectElement);

/** @type {{canvas: HTMLCanvasElement, drawing: SVGElement, caption: HTMLElement}[]} */
let tiles = [];
let layout = "";
let colourScale = new Uint32Array();

/** The relative change that gets the strongest colour. */
export const readScaleLimit = () => Number(scale.value);

/** @param {HTMLCanvasElement} canvas @param {(index: number) => number} level */
function fill(canvas, level) {
  const picture = new ImageData(canvas.width, canvas.height);
  const pixels = new Uint32Array(picture.data.buffer);
  for (let index = 0; index < pixels.length; ++index) pixels[index] = colourScale[level(index)];
  canvas.getContext("2d")?.putImageData(picture, 0, 0);
}

/** Draws one image of a set; without a set, zeros. @param {HTMLCanvasElement} canvas @param {Float32Array | undefined} array @param {number} imageIndex */
export function paintImage(canvas, array, imageIndex) {
  const limit = readScaleLimit();
  const middle = (LEVELS - 1) / 2;
  const start = imageIndex * canvas.width * canvas.height;
  fill(canvas, (index) => Math.round(middle * (1 + Math.max(-1, Math.min(1, (array?.[start + index] ?? 0) / limit)))));
}

function paint() {
  tiles.forEach(({ canvas }, index) => paintImage(canvas, state.image?.array, index));
}

/** A past image shows the health of its own time. */
const health = () => (state.past_s === null ? state.status : state.image);

function annotate() {
  const sensor = state.setup?.sensor;
  if (sensor) for (const { drawing } of tiles) show(drawing, overlay(sensor, health()?.bad_electrodes ?? []));
}

function arrange() {
  if (!state.setup) return;
  const frequencies_hz = (state.image ?? state.setup).frequencies_hz;
  const size = state.image?.shape[1] ?? state.setup.grid;
  const untrusted = health()?.untrusted_frequencies_hz ?? [];
  const next = JSON.stringify([frequencies_hz, size, untrusted, health()?.bad_electrodes, state.setup.sensor]);
  if (next === layout) return;
  layout = next;
  tiles = frequencies_hz.map((hz) => ({
    canvas: html("canvas", { width: size, height: size, role: "img", ariaLabel: `The image at ${frequency(hz)}` }),
    drawing: svg("svg", { viewBox: `${-EDGE} ${-EDGE} ${2 * EDGE} ${2 * EDGE}`, "aria-hidden": "true" }),
    caption: untrusted.includes(hz)
      ? html("figcaption", { className: "bad" }, `${frequency(hz)}, not trusted`)
      : html("figcaption", {}, frequency(hz)),
  }));
  byId("images").replaceChildren(
    ...tiles.map(({ canvas, drawing, caption }) =>
      html("figure", {}, html("div", { className: "tile" }, canvas, drawing), caption),
    ),
  );
  annotate();
  paint();
}

/** @param {Setup} setup */
function describeScale(setup) {
  const quantity = setup.part === "imaginary" ? "capacitance (the imaginary part)" : "conductivity";
  const reference = setup.reference_hz ? `the reference frequency, ${frequency(setup.reference_hz)}` : "the baseline";
  const [blue, red] = [-1, 1].map((sign) =>
    setup.frequencies_hz.filter((hz) => getCellSign(setup, hz) === sign).map(frequency),
  );
  const colours =
    blue.length > 0 && red.length > 0
      ? `blue at ${blue.join(", ")}, and red at ${red.join(", ")}`
      : red.length > 0
        ? "red"
        : "blue";
  return `Change of ${quantity} from ${reference}. Living cells show ${colours}.`;
}

function label() {
  write("scale-low", signedPercent(-Number(scale.value)));
  write("scale-high", signedPercent(Number(scale.value)));
  write("scale-meaning", state.setup?.frequencies_hz.length ? describeScale(state.setup) : "");
}

function applyColourScale() {
  colourScale = createColourScale();
  fill(find("#colour-bar", HTMLCanvasElement), (index) => index);
  paint();
}

function selectInitialScale() {
  const value = localStorage.getItem(SCALE_KEY) ?? (state.setup?.measures_spheroids ? SPHEROID_SCALE : null);
  for (const option of scale.options) if (option.value === value) option.selected = true;
}

/** For paintImage. */
export function startColourScale() {
  applyColourScale();
  on(["theme"], applyColourScale);
  on(["setup"], selectInitialScale);
}

export function startImages() {
  scale.onchange = () => {
    localStorage.setItem(SCALE_KEY, scale.value);
    label();
    paint();
  };
  startColourScale();
  on(["setup"], label);
  on(["setup", "status", "image"], arrange);
  on(["setup", "image"], paint);
  on(["regions", "regionIds", "objects", "draft", "names", "spheroids"], annotate);
}
