// The mean curve of each group of wells with the same treatment and dose, with its confidence interval.

import { ask, repeat } from "./api.js";
import { createLegendEntry } from "./chart.js";
import { getSeriesColour } from "./colours.js";
import { byId, find, show, write } from "./dom.js";
import { formatTreatment } from "./plate_map.js";
import { QUANTITIES } from "./quantities.js";
import { on, state, WELL } from "./state.js";
import { createPlainTimeChart } from "./time_chart.js";

const BIN_COUNT = 100;
const PAUSE_PER_WELL_MS = 250;
/** More lines would repeat their colours, so one treatment is then shown at a time. */
const MAX_GROUP_COUNT = 8;

const treatmentSelect = find("#group-treatment", HTMLSelectElement);

/** Student's t at 97.5%, by degrees of freedom from 1. */
const T_QUANTILES = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];

/** Beyond the table it is within 0.5%. @param {number} degrees */
const getTQuantile = (degrees) => T_QUANTILES[degrees - 1] ?? 1.96 + 2.6 / degrees;

/** @param {number[]} values */
const computeMean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** The mean of the values in each bin, or null. @param {number[]} times_s @param {(number | null)[]} values @param {number} bin_s */
function averageByBin(times_s, values, bin_s) {
  /** @type {number[][]} */
  const bins = Array.from({ length: BIN_COUNT }, () => []);
  values.forEach((value, index) => value !== null && bins[Math.floor(times_s[index] / bin_s)]?.push(value));
  return bins.map((bin) => (bin.length > 0 ? computeMean(bin) : null));
}

/**
 * The well's living volume, or without spheroids its cell signal, by bin. Null where it was not imaged.
 * @param {string} well @param {Setup} setup @param {number} bin_s
 */
async function fetchWellCurve(well, setup, bin_s) {
  const keys = setup.measures_spheroids
    ? { regions: [], spheroids: true }
    : { regions: [WELL], quantities: ["sum_mm2"], frequency_hz: setup.cell_frequency_hz };
  /** @type {Trends} */
  const trends = await ask("trends", { well, points: 2 * BIN_COUNT, ...keys });
  const lines = QUANTITIES[setup.measures_spheroids ? "volume_mm3" : "sum_mm2"].getLines(trends, setup);
  const parts = lines.map(({ elapsed_s, curve }) => averageByBin(elapsed_s, curve.mean, bin_s));
  return averageByBin(trends.medium.elapsed_s, trends.medium.value.mean, bin_s).map((medium, bin) =>
    medium === null ? null : parts.reduce((sum, part) => sum + (part[bin] ?? 0), 0),
  );
}

/**
 * A bin that lacks a well is a gap, since the mean of the others would look like a step.
 * @param {(number | null)[][]} wellCurves @returns {Curve}
 */
export function summarizeGroup(wellCurves) {
  const curves = wellCurves.filter((curve) => curve.some((value) => value !== null));
  const rows = (wellCurves.at(0) ?? []).map((_, bin) => {
    const values = curves.flatMap((curve) => curve[bin] ?? []);
    if (values.length === 0 || values.length < curves.length) return null;
    const mean = computeMean(values);
    const degrees = values.length - 1;
    const variance = computeMean(values.map((value) => (value - mean) ** 2));
    return { mean, margin: degrees > 0 ? getTQuantile(degrees) * Math.sqrt(variance / degrees) : 0 };
  });
  const shift = (/** @type {number} */ sign) => rows.map((row) => row && row.mean + sign * row.margin);
  return { mean: shift(0), min: shift(-1), max: shift(1) };
}

/** A well without a dose is a group of its own. */
function listGroups() {
  const wells = state.plateMap
    .filter(({ name, exclude_reason }) => !exclude_reason && state.status?.wells.some(({ well }) => well === name))
    .toSorted((a, b) => a.treatment.localeCompare(b.treatment) || (a.dose ?? Infinity) - (b.dose ?? Infinity));
  return [...Map.groupBy(wells, (well) => (well.dose === null ? well.name : formatTreatment(well)))];
}

/** Those of the chosen treatment, with its controls or else all controls. All groups if there are few. */
function selectGroups() {
  const groups = listGroups();
  const treatments = [...new Set(groups.filter(([, [well]]) => well.dose !== 0).map(([, [well]]) => well.treatment))];
  const chosen = treatments.includes(treatmentSelect.value) ? treatmentSelect.value : treatments[0];
  show(
    treatmentSelect,
    treatments.map((treatment) => new Option(treatment || "No treatment", treatment)),
  );
  treatmentSelect.value = chosen;
  treatmentSelect.hidden = groups.length <= MAX_GROUP_COUNT || treatments.length < 2;
  if (treatmentSelect.hidden) return groups;
  const hasOwnControls = groups.some(([, [well]]) => well.treatment === chosen && well.dose === 0);
  return groups.filter(([, [well]]) => well.treatment === chosen || (well.dose === 0 && !hasOwnControls));
}

export function startGroupCurves() {
  const chart = createPlainTimeChart(byId("group-plot"), 300, true);
  const refresh = repeat(async () => {
    const { status, setup, epoch } = state;
    if (!status || !setup?.cell_frequency_hz || state.offline) return 1000;
    // A bin holds at least two frame sets, so that a time-lapse gives a line.
    const bin_s = Math.max(status.elapsed_s / BIN_COUNT, status.frame_rate > 0 ? 2 / status.frame_rate : 0);
    const elapsed_s = Array.from({ length: BIN_COUNT }, (_, bin) => Math.min((bin + 0.5) * bin_s, status.elapsed_s));
    const usedCount = Math.ceil(status.elapsed_s / bin_s);
    /** @type {import("./chart.js").Line[]} */
    const lines = [];
    for (const [label, wells] of selectGroups()) {
      const curves = [];
      for (const { name } of wells) curves.push((await fetchWellCurve(name, setup, bin_s)).slice(0, usedCount));
      lines.push({
        name: `${label} (n = ${wells.length})`,
        colour: getSeriesColour(lines.length),
        elapsed_s: elapsed_s.slice(0, usedCount),
        curve: summarizeGroup(curves),
      });
    }
    if (epoch !== state.epoch) return 0;
    chart.drawLines(lines);
    const quantity = setup.measures_spheroids ? "Living volume, mm³" : "Cell signal, mm²";
    write("group-meaning", `${quantity}: the mean of each group's wells, and its 95% confidence interval`);
    show(
      byId("group-legend"),
      lines.map(({ name, colour }) => createLegendEntry(name, colour)),
    );
    return Math.max(2000, PAUSE_PER_WELL_MS * status.wells.length);
  });
  on(["plateMap", "epoch"], refresh);
  treatmentSelect.onchange = refresh;
  on(["marks"], () => chart.plot?.redraw());
}
