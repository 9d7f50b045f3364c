// The view of a plate: a tile for each well, which links to that well's own view.

import { ask, askImage, EARLIER_EXPERIMENT, makeViewUrl, repeat } from "./api.js";
import { listBaselineWarnings } from "./baseline_warning.js";
import { byId, html, show, write } from "./dom.js";
import { startDoseResponse } from "./dose_response.js";
import { fetchEventsAfter, isMarkEvent } from "./events.js";
import { frequency, number, signedPercent } from "./format.js";
import { VERDICT_STYLES } from "./glance.js";
import { paintImage, readScaleLimit, startColourScale } from "./images.js";
import { startGroupCurves } from "./plate_curves.js";
import { formatTreatment, startPlateMap } from "./plate_map.js";
import { setWellMarks, startPlateMarks } from "./plate_marks.js";
import { formatEstimate } from "./spheroids.js";
import { on, state, update } from "./state.js";
import { STATES } from "./status.js";

/** Tiles are refreshed in turn, each at most once a second and with at least this pause between them. */
const MIN_TILE_PAUSE_MS = 60;
const TILES_PER_ROW = 8;
const MAX_COLUMN_COUNT = 12;

/**
 * @typedef {object} Tile
 * @property {HTMLCanvasElement} canvas
 * @property {HTMLElement} text
 * @property {string} requestKey Changes when there is something new to fetch.
 * @property {ImageSet | null} image
 * @property {Verdict[]} verdicts
 * @property {TimedEvent[]} events
 * @property {number} nextEvent
 */

/** @type {Map<string, Tile>} */
const tiles = new Map();
let layoutKey = "";
let nextIndex = 0;

/**
 * Gives wells with names like B7 their row and column, unless one row of tiles holds them all.
 * @param {string[]} names @param {HTMLElement[]} items
 */
function positionTiles(names, items) {
  const matches = names.flatMap((name) => [...name.toUpperCase().matchAll(/^([A-Z])(\d+)$/g)]);
  const rows = [...new Set(matches.map((match) => match[1]))].sort();
  const columns = [...new Set(matches.map((match) => Number(match[2])))].sort((a, b) => a - b);
  const positions = matches.map(
    ([, row, column]) => `${rows.indexOf(row) + 1} / ${columns.indexOf(Number(column)) + 1}`,
  );
  const isGrid =
    names.length > TILES_PER_ROW && new Set(positions).size === names.length && columns.length <= MAX_COLUMN_COUNT;
  byId("wells").classList.toggle("grid", isGrid);
  positions.forEach((position, index) => items[index].style.setProperty("--position", position));
}

function arrangeTiles() {
  const names = state.status?.wells.map(({ well }) => well) ?? [];
  const key = JSON.stringify([state.epoch, names]);
  if (key === layoutKey) return;
  layoutKey = key;
  tiles.clear();
  const items = names.map((well) => {
    const canvas = html("canvas", { width: 1, height: 1, role: "img", ariaLabel: `The image of ${well}` });
    const text = html("div");
    tiles.set(well, { canvas, text, requestKey: "", image: null, verdicts: [], events: [], nextEvent: 0 });
    return html("li", {}, html("a", { href: makeViewUrl(EARLIER_EXPERIMENT, well) }, canvas, text));
  });
  positionTiles(names, items);
  byId("wells").replaceChildren(...items);
}

/** @param {Tile} tile */
function paintTile({ canvas, image }) {
  canvas.width = canvas.height = image?.shape[1] ?? 1;
  const index = image?.frequencies_hz.indexOf(state.setup?.cell_frequency_hz ?? 0) ?? 0;
  paintImage(canvas, image?.array, Math.max(0, index));
}

/** The text and the tone. @param {Status} status */
function describeHealth({ state: name, bad_electrodes, reliable, untrusted_frequencies_hz }) {
  if (state.offline) return ["Unknown", "quiet"];
  if (name !== "imaging") return STATES[name] ?? [name, "warn"];
  if (bad_electrodes.length > 0) return [`Bad electrodes: ${bad_electrodes.join(", ")}`, "bad"];
  if (!reliable) return ["Unreliable", "bad"];
  return untrusted_frequencies_hz.length > 0 ? ["Untrusted frequencies", "warn"] : ["Sensor good", "quiet"];
}

/** That of the largest spheroid, or else the first. @param {Verdict[]} verdicts */
function selectVerdict(verdicts) {
  const getDiameter = (/** @type {Verdict} */ { spheroid }) => spheroid?.diameter_mm ?? 0;
  return verdicts.toSorted((a, b) => getDiameter(b) - getDiameter(a)).at(0);
}

/** @param {Status} status */
function describeTile(status) {
  const tile = tiles.get(status.well);
  if (!tile) return;
  const treatment = state.plateMap.find(({ name }) => name === status.well);
  const isLive = !state.offline && status.state === "imaging";
  const verdict = selectVerdict(tile.verdicts);
  const { diameter_mm = null, diameter_sd_mm = null } = verdict?.spheroid ?? {};
  const [symbol, tone] = VERDICT_STYLES[verdict?.kind ?? ""] ?? ["", ""];
  const [health, healthTone] = describeHealth(status);
  const isEstimated = diameter_mm !== null && diameter_sd_mm !== null;
  tile.canvas.classList.toggle("stale", !isLive);
  show(tile.text, [
    html("h3", {}, status.well),
    html("p", { className: "quiet" }, treatment ? formatTreatment(treatment) : ""),
    html(
      "strong",
      { className: isLive && status.reliable ? "" : "stale" },
      isEstimated ? `Ø ${formatEstimate(diameter_mm, diameter_sd_mm)} mm` : "",
    ),
    html("p", { className: tone }, isLive && verdict ? symbol + verdict.headline : ""),
    html("p", { className: healthTone }, health),
    html("p", { className: "warn" }, treatment?.exclude_reason ? `Excluded: ${treatment.exclude_reason}` : ""),
  ]);
}

/** @param {string} well @param {Tile} tile */
async function fetchWellEvents(well, tile) {
  const { added, next } = await fetchEventsAfter(tile.nextEvent, well);
  const wellMarks = added.some(isMarkEvent) ? (await ask("marks", { well })).marks : null;
  // A new experiment has new tiles.
  if (tile !== tiles.get(well)) return;
  if (wellMarks) setWellMarks(well, wellMarks);
  tile.events = tile.events.concat(added).sort((a, b) => a.elapsed_s - b.elapsed_s);
  tile.nextEvent = next;
  const plateWarnings = (state.status?.wells ?? []).flatMap((status) => {
    const events = tiles.get(status.well)?.events ?? [];
    const marks = events.filter(({ kind }) => kind === "mark");
    return listBaselineWarnings(status, events, marks).map((text) => `Well ${status.well}: ${text}`);
  });
  update({ plateWarnings });
}

async function refreshNextTile() {
  const wells = state.status?.wells ?? [];
  const status = wells.at(nextIndex++ % wells.length);
  const tile = tiles.get(status?.well ?? "");
  if (!status || !tile || state.offline) return 1000;
  const { well, run, counters, reliable } = status;
  const key = JSON.stringify([run, status.state, counters.imaged, reliable, state.commandTime]);
  if (key !== tile.requestKey) {
    tile.requestKey = key;
    await fetchWellEvents(well, tile);
    tile.verdicts = (await ask("verdicts", { well })).verdicts;
    // A finished experiment's last image is a stored one, and a well may have none.
    const elapsed_s = counters.imaged > 0 ? undefined : status.elapsed_s;
    tile.image = await askImage(elapsed_s, well).catch(() => null);
    paintTile(tile);
    describeTile(status);
  }
  return Math.max(MIN_TILE_PAUSE_MS, 1000 / wells.length);
}

function describeScale() {
  if (!state.setup?.cell_frequency_hz) return;
  const limit = readScaleLimit();
  const range = `${signedPercent(-limit)} (blue) to ${signedPercent(limit)} (red)`;
  write("plate-scale", `${number(tiles.size)} wells at ${frequency(state.setup.cell_frequency_hz)}, from ${range}`);
}

export function startPlate() {
  startColourScale();
  on(["status"], arrangeTiles);
  on(["status", "setup"], describeScale);
  on(["status", "offline", "plateMap"], () => state.status?.wells.forEach(describeTile));
  on(["theme"], () => tiles.forEach(paintTile));
  repeat(refreshNextTile);
  startPlateMap();
  startPlateMarks();
  startGroupCurves();
  startDoseResponse();
}
