// A card for each spheroid, and each region without one, with the daemon's verdict on its cells.

import { ask, repeat } from "./api.js";
import { getRegionColour, getSpheroidColour } from "./colours.js";
import { byId, html, show, svg, tinted } from "./dom.js";
import { duration, frequency } from "./format.js";
import { formatEstimate, formatName } from "./spheroids.js";
import { getCellSign, on, state, WELL } from "./state.js";

const POINT_COUNT = 150;

/** The symbol and the tone of a verdict's kind. @type {Record<string, [string, string]>} */
export const VERDICT_STYLES = {
  growing: ["↗ ", "good"],
  steady: ["→ ", ""],
  declining: ["↘ ", "warn"],
  gone: ["", "bad"],
};

/** The headline and the detail of an object without a diameter. @type {Record<string, [string, string]>} */
const KIND_TEXTS = {
  irregular: ["Not a sphere", "It gets no diameter. Follow its cell signal instead."],
  bubble: ["A bubble", "It insulates at every frequency, unlike cells, and gets no diameter."],
};

let requestKey = "";
/** @type {{verdicts: Verdicts, trends: Trends, frequency_hz: number, isPast: boolean} | null} */
let shown = null;

/** It breaks at each null. @param {number[]} elapsed_s @param {(number | null)[]} values */
function createSparkline(elapsed_s, values) {
  const [start_s, end_s] = [elapsed_s[0], elapsed_s[elapsed_s.length - 1]];
  const top = Math.max(...values.map((value) => value ?? 0)) || 1;
  const steps = values.map((value, index) => {
    if (value === null) return "";
    const shares = [(elapsed_s[index] - start_s) / (end_s - start_s || 1), 1 - Math.max(value, 0) / top];
    return ((values[index - 1] ?? null) === null ? "M" : "L") + shares.map((share) => (100 * share).toFixed(1));
  });
  return svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path", { d: steps.join("") }),
  );
}

/** @param {string} title @param {string} colour @param {(Node | string)[]} children */
function createCard(title, colour, ...children) {
  const heading = html("p", { className: "name" }, html("span", { className: "swatch" }), title);
  return tinted(html("li", {}, heading, ...children), colour);
}

/** @param {Verdict} verdict @param {string} timeText */
function describeVerdict({ kind, headline, detail }, timeText) {
  if (state.offline) return { headline: "No verdict", tone: "", detail: "The daemon does not answer." };
  const [symbol, tone] = VERDICT_STYLES[kind] ?? ["", ""];
  return { headline: symbol + headline, tone, detail: `${timeText} ${detail}`.trim() };
}

/** @param {Verdict} verdict @param {Spheroid} spheroid @param {Trends} trends @param {string} timeText */
function createSpheroidCard(verdict, spheroid, trends, timeText) {
  const title = `${formatName(spheroid)}${verdict.region ? `, in ${verdict.region}` : ""}`;
  const colour = getSpheroidColour(spheroid);
  const { diameter_mm, diameter_sd_mm } = spheroid;
  if (diameter_mm === null || diameter_sd_mm === null) {
    const [headline, detail] = KIND_TEXTS[spheroid.kind];
    return createCard(title, colour, html("strong", {}, headline), html("p", { className: "quiet" }, detail));
  }
  const track = trends.spheroids.find(({ id }) => id === spheroid.id);
  const { headline, tone, detail } = describeVerdict(verdict, timeText);
  return createCard(
    title,
    colour,
    html(
      "strong",
      {
        title: "Living diameter ± standard deviation",
        className: state.offline || verdict.kind === "withheld" ? "stale" : "",
      },
      `Ø ${formatEstimate(diameter_mm, diameter_sd_mm)} mm`,
    ),
    track ? createSparkline(track.elapsed_s, track.diameter_mm.mean) : "",
    html("p", {}, html("b", { className: tone }, headline), " ", html("span", { className: "quiet" }, detail)),
  );
}

/** @param {Verdict} verdict @param {Trends} trends @param {number} frequency_hz @param {string} timeText */
function createRegionCard(verdict, trends, frequency_hz, timeText) {
  const name = verdict.region;
  const track = trends.regions.findLast((region) => region.name === name);
  const sign = getCellSign(state.setup, frequency_hz);
  const signal = track?.sum_mm2[0].mean.map((value) => (value === null ? null : sign * value));
  const { headline, tone, detail } = describeVerdict(verdict, timeText);
  return createCard(
    `${name === WELL && state.regions.length === 0 ? "whole well" : name}, at ${frequency(frequency_hz)}`,
    getRegionColour(name),
    html("strong", { className: tone }, headline),
    // Scaled to its own peak, noise would look like a signal.
    track && signal && verdict.kind !== "no-cells" ? createSparkline(track.elapsed_s, signal) : "",
    html("p", { className: "quiet" }, detail),
  );
}

function renderCards() {
  if (!shown) return show(byId("glance"), []);
  const { verdicts, trends, frequency_hz, isPast } = shown;
  const isLive = !isPast && state.status?.state === "imaging";
  const timeText = isLive ? "" : `At ${duration(verdicts.elapsed_s ?? 0, 3)}:`;
  const cards = verdicts.verdicts.map((verdict) =>
    verdict.spheroid
      ? createSpheroidCard(verdict, verdict.spheroid, trends, timeText)
      : createRegionCard(verdict, trends, frequency_hz, timeText),
  );
  show(byId("glance"), cards);
}

async function fetchCards() {
  const { status, setup, frequency_hz, epoch, past_s } = state;
  if (!status || !setup || !frequency_hz || state.offline) return 1000;
  const elapsed_s = past_s === null ? undefined : (state.image?.elapsed_s ?? past_s);
  const key = JSON.stringify([
    [epoch, status.run, status.state, status.reliable, elapsed_s ?? status.counters.imaged],
    [frequency_hz, state.historyRevision, state.events.length, state.regions],
  ]);
  if (key === requestKey) return 1000;
  /** @type {Verdicts} */
  const verdicts = await ask("verdicts", { elapsed_s, frequency_hz });
  /** @type {Trends} */
  const trends = await ask("trends", {
    from_s: verdicts.from_s,
    to_s: verdicts.elapsed_s ?? verdicts.from_s,
    points: POINT_COUNT,
    regions: verdicts.verdicts.filter(({ spheroid }) => !spheroid).map(({ region }) => region),
    quantities: ["sum_mm2"],
    frequency_hz,
    spheroids: setup.measures_spheroids,
  });
  if (epoch !== state.epoch) return 0;
  requestKey = key;
  shown = { verdicts, trends, frequency_hz, isPast: past_s !== null };
  renderCards();
  return 1000;
}

export function startGlance() {
  const refresh = repeat(fetchCards);
  on(["epoch"], () => (shown = null));
  on(["epoch", "offline", "regionIds"], renderCards);
  on(["epoch", "regions", "events", "frequency_hz", "past_s", "historyRevision"], refresh);
  on(["image"], () => void (state.past_s !== null && refresh()));
}
