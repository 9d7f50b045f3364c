// Requests and names the objects of the spheroid fit.

import { ask, Refusal } from "./api.js";
import { state } from "./state.js";

/** Half of the span that selects one frame set from the history. */
const TIME_TOLERANCE_S = 1e-4;

/** @type {Record<ObjectKind, string>} */
const KIND_NAMES = { spheroid: "spheroid", irregular: "non-spherical object", bubble: "bubble" };

/** @param {{id: number, kind: ObjectKind}} spheroid */
export const formatName = ({ id, kind }) => `${KIND_NAMES[kind]} ${id}`;

/** A value and its standard deviation, to the first digit of the latter, or the second after a 1. @param {number} value @param {number} sd */
export function formatEstimate(value, sd) {
  const decimals = Math.max(0, Math.min(4, -Math.floor(Math.log10(sd / 2))));
  return `${value.toFixed(decimals)} ± ${sd.toFixed(decimals)}`;
}

/** @param {Region} region @param {Spheroid} spheroid */
export const containsSpheroid = (region, { x_mm, y_mm }) =>
  Math.hypot(x_mm - region.x_mm, y_mm - region.y_mm) <= region.radius_mm;

/** Those of the frame set at `elapsed_s`, from the history. @param {number} elapsed_s @returns {Promise<Spheroid[]>} */
export async function fetchStoredSpheroids(elapsed_s) {
  if (!state.setup?.measures_spheroids) return [];
  const span = { from_s: elapsed_s - TIME_TOLERANCE_S, to_s: elapsed_s + TIME_TOLERANCE_S };
  /** @type {Trends} */
  const reply = await ask("trends", { ...span, points: 1, regions: [], spheroids: true });
  return reply.spheroids.map((track) => ({
    id: track.id,
    kind: track.kind,
    x_mm: track.x_mm.mean[0] ?? 0,
    y_mm: track.y_mm.mean[0] ?? 0,
    diameter_mm: track.diameter_mm.mean[0],
    diameter_sd_mm: track.diameter_sd_mm.mean[0],
  }));
}

/**
 * @param {number} stored_s The frame set to fall back on if this run has imaged none, as after a restart into a pause.
 * @returns {Promise<Spheroid[]>}
 */
export async function fetchLatestSpheroids(stored_s) {
  if (!state.setup?.measures_spheroids) return [];
  try {
    return (await ask("spheroids")).spheroids;
  } catch (error) {
    if (error instanceof Refusal) return fetchStoredSpheroids(stored_s);
    throw error;
  }
}
