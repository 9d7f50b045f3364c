// Plots several experiments together, each from its start or from one of its marks.

import { ask, explain } from "./api.js";
import { createLegendEntry } from "./chart.js";
import { getSeriesColour } from "./colours.js";
import { byId, find, html, show, write } from "./dom.js";
import { duration, shortened } from "./format.js";
import { mapCurve, QUANTITIES } from "./quantities.js";
import { createPlainTimeChart } from "./time_chart.js";

/** @typedef {import("./chart.js").Line} Line */
/** @typedef {import("./experiments.js").Source} Source */
/** @typedef {{setup: Setup, trends: Trends, marks: Mark[], origin_s: number}} SourceData */

const POINT_COUNT = 400;

const quantitySelect = find("#comparison-quantity", HTMLSelectElement);
const relativeCheckbox = find("#comparison-relative", HTMLInputElement);
const chart = createPlainTimeChart(byId("comparison-plot"), 260);

/** @type {WeakMap<Source, SourceData>} */
const loaded = new WeakMap();
/** @type {Source[]} */
let sources = [];

/** @param {Source} source */
async function loadSource(source) {
  const keys = { experiment: source.id, well: source.well };
  const [setup, { marks }] = await Promise.all([ask("settings", keys), ask("marks", keys)]);
  const query = {
    points: POINT_COUNT,
    quantities: ["sum_mm2"],
    frequency_hz: setup.cell_frequency_hz,
    spheroids: true,
  };
  const trends = await ask("trends", { ...keys, ...query });
  loaded.set(source, { setup, trends, marks, origin_s: marks[0]?.elapsed_s ?? 0 });
}

/** Divided by its last value at or before time 0, or else its first. Empty unless that is positive. @param {Line} line */
function normalizeLine(line) {
  const { mean } = line.curve;
  const level = mean.findLast((y, index) => y !== null && line.elapsed_s[index] <= 0) ?? mean.find((y) => y !== null);
  return level && level > 0 ? [{ ...line, curve: mapCurve(line.curve, (y) => y / level) }] : [];
}

/** @param {Source} source @param {SourceData} data */
function createOriginSelect(source, data) {
  const origins = [{ text: "its start", elapsed_s: 0 }, ...data.marks];
  const options = origins.map(({ text, elapsed_s }, index) => {
    const label = index > 0 ? `${shortened(text, 40)} (${duration(elapsed_s)})` : text;
    return new Option(label, String(elapsed_s), false, elapsed_s === data.origin_s);
  });
  const select = html("select", {}, ...options);
  select.onchange = () => {
    data.origin_s = Number(select.value);
    drawLines();
  };
  return html("label", {}, `${source.name} from `, select);
}

function drawLines() {
  /** @type {string[]} */
  const missing = [];
  const lines = sources.flatMap((source) => {
    const data = loaded.get(source);
    if (!data) return [];
    const sourceLines = QUANTITIES[quantitySelect.value]
      .getLines(data.trends, data.setup)
      .map((line) => ({
        ...line,
        name: `${source.name}: ${line.name}`,
        elapsed_s: line.elapsed_s.map((elapsed_s) => elapsed_s - data.origin_s),
      }))
      .flatMap((line) => (relativeCheckbox.checked ? normalizeLine(line) : [line]));
    if (sourceLines.length === 0) missing.push(source.name);
    return sourceLines;
  });
  lines.forEach((line, index) => (line.colour = getSeriesColour(index)));
  chart.drawLines(lines);
  show(byId("comparison-legend"), [
    ...lines.map(({ name, colour }) => createLegendEntry(name, colour)),
    ...missing.map((name) => html("span", { className: "quiet" }, `${name} has no such line.`)),
  ]);
}

/** @param {Source[]} selected */
export async function compareExperiments(selected) {
  const isFirstSelection = sources.length === 0;
  sources = selected;
  byId("comparison").hidden = selected.length === 0;
  try {
    await Promise.all(selected.filter((source) => !loaded.has(source)).map(loadSource));
  } catch (error) {
    write("experiments-error", explain(error));
  }
  if (sources !== selected || selected.length === 0) return;
  if (isFirstSelection)
    quantitySelect.value = loaded.get(selected[0])?.setup.measures_spheroids ? "volume_mm3" : "sum_mm2";
  byId("comparison-origins").replaceChildren(
    ...selected.flatMap((source) => {
      const data = loaded.get(source);
      return data ? [createOriginSelect(source, data)] : [];
    }),
  );
  drawLines();
}

quantitySelect.append(...["sum_mm2", "volume_mm3", "diameter_mm"].map((key) => new Option(QUANTITIES[key].label, key)));
quantitySelect.onchange = relativeCheckbox.onchange = drawLines;
