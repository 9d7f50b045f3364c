// The dialog that shows what `eitlab dose-response` makes of the plate, and downloads its files.

import { ask, explain, send } from "./api.js";
import { axis, Chart, createLegendEntry } from "./chart.js";
import { getSeriesColour } from "./colours.js";
import { createDialog } from "./dialog.js";
import { byId, find, html, show, toast, write } from "./dom.js";
import { downloadExport } from "./exports.js";
import { duration, number } from "./format.js";
import { state } from "./state.js";
import uPlot from "./uPlot.esm.js";

const CURVE_POINT_COUNT = 60;

/** By the kind of export. @type {Record<string, string>} */
const EXTENSIONS = { "dose-response-report": "html", "dose-response-svg": "svg", "dose-response-csv": "csv" };

/** Each result, or the statement why there is none. @param {TreatmentResponse} result */
function createResultList(result) {
  const { treatment, dose_unit, ic50, ic50_low, ic50_high, hill, gr50, half_effect_time_s, z_prime } = result;
  const formatDose = (/** @type {number} */ dose) => `${number(dose)} ${dose_unit}`.trim();
  const interval = `95% CI ${number(ic50_low ?? 0)} to ${number(ic50_high ?? 0)}`;
  const rows = [
    ["IC50", ic50 === null ? result.ic50_statement : `${formatDose(ic50)} (${interval})`],
    ["Hill slope", hill === null ? "None" : number(hill)],
    ["GR50", gr50 === null ? result.gr50_statement : formatDose(gr50)],
    ["Half effect", half_effect_time_s === null ? result.half_effect_time_statement : duration(half_effect_time_s)],
    ["Z′", z_prime === null ? `Not determined. ${result.z_prime_statement}` : number(z_prime, 2)],
  ];
  const entries = rows.flatMap(([term, text]) => [html("dt", {}, term ?? ""), html("dd", {}, text ?? "")]);
  return html("div", {}, html("h3", {}, treatment), html("dl", {}, ...entries));
}

/** The mean response at each dose above 0, and the fitted curve. @param {TreatmentResponse} result */
function tabulateCurve({ doses, ic50, hill, bottom }) {
  const groups = doses.filter(({ dose }) => dose > 0);
  const xs = groups.map(({ dose }) => dose);
  const means = [xs, groups.map(({ response }) => response)];
  if (ic50 === null || hill === null || bottom === null) return [means, [[], []]];
  const [low, high] = [Math.min(...xs), Math.max(...xs)];
  const steps = Array.from(
    { length: CURVE_POINT_COUNT },
    (_, i) => low * (high / low) ** (i / (CURVE_POINT_COUNT - 1)),
  );
  return [means, [steps, steps.map((dose) => bottom + (1 - bottom) / (1 + (dose / ic50) ** hill))]];
}

/** @param {Chart} chart @param {{treatments: TreatmentResponse[], methods: string, outages: string[]}} report */
function renderReport(chart, { treatments, methods, outages }) {
  byId("dose-response-result").hidden = false;
  show(byId("dose-response-values"), treatments.map(createResultList));
  show(
    byId("dose-response-outages"),
    outages.map((text) => html("li", {}, text)),
  );
  write("dose-response-methods", methods);
  const series = treatments.flatMap((_, index) => [
    { colour: getSeriesColour(index), paths: () => null, points: { show: true, size: 8 } },
    { colour: getSeriesColour(index), width: 2, spanGaps: true, points: { show: false } },
  ]);
  const tables = /** @type {uPlot.AlignedData[]} */ (treatments.flatMap(tabulateCurve));
  if (tables.length > 0) chart.draw(series, uPlot.join(tables));
  const createEntry = (/** @type {TreatmentResponse} */ { treatment, dose_unit }, /** @type {number} */ index) =>
    createLegendEntry(`${treatment}: response by dose${dose_unit && `, ${dose_unit}`}`, getSeriesColour(index));
  show(byId("dose-response-legend"), treatments.map(createEntry));
}

/** The texts of the marks of all wells, each once, the latest first. */
async function listMarkTexts() {
  /** @type {Mark[]} */
  const marks = [];
  for (const { well } of state.status?.wells ?? []) marks.push(...(await ask("marks", { well })).marks);
  return [...new Set(marks.sort((a, b) => b.elapsed_s - a.elapsed_s).map(({ text }) => text))];
}

export function startDoseResponse() {
  const formatTicks = (/** @type {uPlot} */ _, /** @type {(number | null)[]} */ ticks) =>
    ticks.map((tick) => (tick === null ? "" : number(tick)));
  const chart = new Chart(byId("dose-response-plot"), 240, {
    padding: [8, 20, 0, 0],
    cursor: { show: false },
    scales: { x: { time: false, distr: 3 } },
    axes: [axis({ size: 26, values: formatTicks }), axis({ size: 58, values: formatTicks })],
  });
  const open = createDialog("dose-response", async ({ mark, kind }, { id }, closed) => {
    const keys = { experiment: id, mark };
    if (kind) toast(await downloadExport(kind, keys, `${id}.dose-response.${EXTENSIONS[kind]}`, closed));
    else renderReport(chart, await (await send("export/dose-response", keys, closed)).json());
    return null;
  });
  byId("dose-response").onclick = async () => {
    try {
      const texts = await listMarkTexts();
      if (texts.length === 0) return toast("There is no mark yet. Add one for the time of dosing, with “Mark…”.");
      find("#dose-response-dialog select", HTMLSelectElement).replaceChildren(
        ...texts.map((text) => new Option(text, text)),
      );
      byId("dose-response-result").hidden = true;
      open();
    } catch (error) {
      toast(explain(error));
    }
  };
}
