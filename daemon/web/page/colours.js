import { state, WELL } from "./state.js";
import { resolveColour } from "./theme.js";

// The numbers of the variables --scale-N and --series-N in theme.css.
const STOP_COUNT = 7;
const SERIES_COUNT = 8;

export const LEVELS = 255;

/** A pixel's RGBA for each level, from the most negative to the most positive. */
export function createColourScale() {
  const stops = Array.from({ length: STOP_COUNT }, (_, index) =>
    (resolveColour(`var(--scale-${index})`).match(/\d+/g) ?? []).map(Number),
  );
  const bytes = Uint8ClampedArray.from({ length: 4 * LEVELS }, (_, index) => {
    const channel = index % 4;
    const position = ((index >> 2) / (LEVELS - 1)) * (STOP_COUNT - 1);
    const low = Math.min(Math.floor(position), STOP_COUNT - 2);
    const [from, to] = [stops[low][channel], stops[low + 1][channel]];
    return channel === 3 ? 255 : from + (position - low) * (to - from);
  });
  return new Uint32Array(bytes.buffer);
}

/** @param {number} index From 0. */
export const getSeriesColour = (index) => `var(--series-${index % SERIES_COUNT})`;

/** @param {{id: number}} spheroid */
export const getSpheroidColour = ({ id }) => getSeriesColour(id - 1);

/** A drawn region's colour follows its id, so it lasts through renaming and moving. @param {string} name */
export function getRegionColour(name) {
  const id = state.regionIds[state.regions.findIndex((region) => region.name === name)];
  if (id) return getSeriesColour(id - 1);
  if (name === WELL) return "var(--quiet)";
  const names = [...state.names, name].filter((each) => each !== WELL);
  return getSeriesColour(names.indexOf(name) + Math.max(0, ...state.regionIds));
}
