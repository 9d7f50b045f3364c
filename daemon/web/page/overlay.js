// What is drawn over an image: the rim, the electrodes, a ruler, the regions and the spheroids.

import { getRegionColour, getSpheroidColour } from "./colours.js";
import { svg, tinted } from "./dom.js";
import { number, roundUp, shortened } from "./format.js";
import { LabelLayout } from "./labels.js";
import { containsSpheroid } from "./spheroids.js";
import { state } from "./state.js";

/** In the overlay's units: the sensor's radius, and half the overlay's width. */
export const RIM = 100;
export const EDGE = 125;

const MOST_NUMBERS = 32;
/** Half the width of the cross that marks an object without a diameter. */
const CROSS = 4;

/** The larger of the two in panels.css. */
const FONT_SIZE = 14;

/** @param {string} text @param {{cx: number, cy: number, r: number}} circle @param {LabelLayout} layout */
function createLabel(text, circle, layout) {
  const position = layout.findPosition(text, circle);
  return position ? svg("text", { x: position.x, y: position.y }, text) : "";
}

/** @param {Spheroid} spheroid @param {number} perMm @param {LabelLayout} layout */
function outlineSpheroid(spheroid, perMm, layout) {
  const [cx, cy] = [spheroid.x_mm * perMm, -spheroid.y_mm * perMm];
  // Just outside the spheroid, so that the line does not cover a small one.
  const r = spheroid.diameter_mm === null ? CROSS : (spheroid.diameter_mm / 2) * perMm + 1;
  const shape =
    spheroid.diameter_mm === null
      ? svg("path", { d: `M${cx - r} ${cy}h${2 * r}M${cx} ${cy - r}v${2 * r}` })
      : svg("circle", { cx, cy, r });
  const label = createLabel(`#${spheroid.id}`, { cx, cy, r }, layout);
  return tinted(svg("g", { class: "region spheroid" }, shape, label), getSpheroidColour(spheroid));
}

/** @param {Setup["sensor"]} sensor @param {number[]} bad The numbers of the bad electrodes. */
export function overlay(sensor, bad) {
  const perMm = (2 * RIM) / sensor.diameter_mm;
  const layout = new LabelLayout(FONT_SIZE, EDGE);
  const every = Math.ceil(sensor.electrodes.length / MOST_NUMBERS);
  const electrodes = sensor.electrodes.map((electrode) => {
    const { x_mm, y_mm } = electrode;
    const outward = (RIM + 13) / Math.hypot(x_mm, y_mm);
    const faulty = bad.includes(electrode.number);
    const label = faulty || (electrode.number - 1) % every === 0 ? String(electrode.number) : "";
    if (label) layout.reserve(label, x_mm * outward, -y_mm * outward);
    return svg(
      "g",
      { class: faulty ? "electrode bad" : "electrode" },
      svg("circle", { cx: x_mm * perMm, cy: -y_mm * perMm, r: faulty ? 5 : 2.4 }),
      svg("text", { x: x_mm * outward, y: -y_mm * outward }, label),
    );
  });

  const ruler_mm = roundUp(sensor.diameter_mm / 11);
  layout.reserve(`${number(ruler_mm)} mm`, 25 - EDGE, EDGE - 15);
  const ruler = svg(
    "g",
    { class: "ruler" },
    svg("path", { d: `M${5 - EDGE} ${EDGE - 5}h${ruler_mm * perMm}` }),
    svg("text", { x: 5 - EDGE, y: EDGE - 15, "text-anchor": "start" }, `${number(ruler_mm)} mm`),
  );

  const circle = (/** @type {Region} */ region, /** @type {string} */ kind, colour = getRegionColour(region.name)) => {
    const [cx, cy, r] = [region.x_mm * perMm, -region.y_mm * perMm, region.radius_mm * perMm];
    return tinted(
      svg(
        "g",
        { class: kind },
        svg("circle", { cx, cy, r }),
        createLabel(shortened(region.name, 16), { cx, cy, r }, layout),
      ),
      colour,
    );
  };
  return [
    svg("circle", { class: "rim", r: RIM }),
    ruler,
    ...electrodes,
    ...state.objects
      .filter((object) => !state.spheroids.some((spheroid) => containsSpheroid(object, spheroid)))
      .map((object) => circle(object, "region found")),
    ...state.spheroids.map((spheroid) => outlineSpheroid(spheroid, perMm, layout)),
    ...state.regions.map((region) => circle(region, "region")),
    ...(state.draft ? [circle(state.draft, "region found draft", "var(--ink)")] : []),
  ];
}
