// What the trend chart can show, and how each becomes lines.

import { getRegionColour, getSeriesColour, getSpheroidColour } from "./colours.js";
import { frequency, number, signedPercent } from "./format.js";
import { formatName } from "./spheroids.js";
import { getCellSign, state } from "./state.js";

/** @typedef {import("./chart.js").Line} Line */
/**
 * @typedef {object} Quantity
 * @property {string} label
 * @property {"regions" | "spheroids" | "well"} subject What it is measured on. Only regions are shown by frequency.
 * @property {() => object} getRequestKeys For the request `trends`.
 * @property {(reply: Trends, setup: Setup | null) => Line[]} getLines
 * @property {(y: number) => string} formatValue
 */

/** The half-width of a spheroid's band, in standard deviations. */
const BAND_SD = 2;

/** @param {Curve} curve @param {(y: number) => number} change @returns {Curve} */
export function mapCurve({ mean, min, max }, change) {
  const all = (/** @type {(number | null)[]} */ ys) => ys.map((y) => (y === null ? null : change(y)));
  const [low, high] = change(1) > change(0) ? [min, max] : [max, min];
  return { mean: all(mean), min: all(low), max: all(high) };
}

/** @param {QuantityKey} key @param {string} label @returns {Quantity} */
function defineRegionQuantity(key, label) {
  return {
    label,
    subject: "regions",
    getRequestKeys: () => ({ quantities: [key], frequency_hz: state.frequency_hz }),
    getLines: (reply, setup) =>
      reply.regions.map(({ name, frequencies_hz, elapsed_s, [key]: [curve] }) => ({
        name,
        colour: getRegionColour(name),
        elapsed_s,
        curve: mapCurve(curve, (y) => (key === "sum_mm2" ? getCellSign(setup, frequencies_hz[0]) : 1) * y),
      })),
    formatValue: key === "value" ? signedPercent : number,
  };
}

/** @param {SpheroidKey} key @param {SpheroidKey} sdKey @param {string} label @returns {Quantity} */
function defineSpheroidQuantity(key, sdKey, label) {
  /** @param {SpheroidTrack} track @returns {Line} */
  const createLine = (track) => {
    const { mean } = track[key];
    const shiftBySd = (/** @type {number} */ count) =>
      mean.map((y, index) => (y === null ? null : Math.max(0, y + count * (track[sdKey].mean[index] ?? 0))));
    return {
      name: formatName(track),
      colour: getSpheroidColour(track),
      elapsed_s: track.elapsed_s,
      curve: { mean, min: shiftBySd(-BAND_SD), max: shiftBySd(BAND_SD) },
    };
  };
  return {
    label: `${label} (±${BAND_SD} SD)`,
    subject: "spheroids",
    getRequestKeys: () => ({ regions: [], spheroids: true }),
    getLines: (reply) => reply.spheroids.filter((track) => track[key].mean.some((y) => y !== null)).map(createLine),
    formatValue: number,
  };
}

/** The first that applies is the default. @type {Record<string, Quantity>} */
export const QUANTITIES = {
  diameter_mm: defineSpheroidQuantity("diameter_mm", "diameter_sd_mm", "Living diameter, mm"),
  volume_mm3: defineSpheroidQuantity("volume_mm3", "volume_sd_mm3", "Living volume, mm³"),
  sum_mm2: defineRegionQuantity("sum_mm2", "Cell signal, mm²"),
  value: defineRegionQuantity("value", "Mean change"),
  area_mm2: defineRegionQuantity("area_mm2", "Area, mm²"),
  x_mm: defineRegionQuantity("x_mm", "Centre x, mm"),
  y_mm: defineRegionQuantity("y_mm", "Centre y, mm"),
  uniform_level: {
    label: "Uniform level, by frequency",
    subject: "well",
    getRequestKeys: () => ({ regions: [], uniform_level: true }),
    getLines: (reply) =>
      reply.uniform_level.flatMap(({ frequencies_hz, elapsed_s, value }) =>
        frequencies_hz.map((hz, index) => ({
          name: frequency(hz),
          colour: getSeriesColour(index),
          elapsed_s,
          curve: value[index],
        })),
      ),
    formatValue: signedPercent,
  },
};
