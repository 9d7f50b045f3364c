// The trends: one quantity, and the medium.

import { ask, repeat } from "./api.js";
import { createLegendEntry } from "./chart.js";
import { byId, find, html, show, tinted, write } from "./dom.js";
import { duration, frequency, signedPercent } from "./format.js";
import { mapCurve, QUANTITIES } from "./quantities.js";
import { on, set, state, update } from "./state.js";
import { RULES, TimeChart } from "./time_chart.js";
import { span } from "./zoom.js";

/** @typedef {import("./chart.js").Line} Line */

const MOST_POINTS = 1000;
const MEDIUM_COLOUR = "var(--series-5)";

const quantities = find("#quantity", HTMLSelectElement);
const frequencies = find("#frequency", HTMLSelectElement);
const inWords = (/** @type {number} */ y) => QUANTITIES[quantities.value]?.formatValue(y) ?? "";

/** The names of the lines that are switched off. @type {Set<string>} */
const off = new Set();
/** @type {Line[]} */
let lines = [];
/** @type {Line[]} */
let medium = [];
let asked = "";

/** The values under the pointer. @param {number | null} at_s */
function point(at_s) {
  if (at_s === null) return write("readout", "Drag to zoom. Click to see the images of that time.");
  const [from_s, to_s] = span();
  const words = (/** @type {Line} */ { name, elapsed_s, curve }, /** @type {(y: number) => string} */ say) => {
    const away = elapsed_s.map((time) => Math.abs(time - at_s));
    const nearest = away.indexOf(Math.min(...away));
    const within = at_s >= elapsed_s[0] && at_s <= elapsed_s[elapsed_s.length - 1];
    const y = within || away[nearest] < (to_s - from_s) / 20 ? curve.mean[nearest] : null;
    return y === null ? [] : [`${name} ${say(y)}`];
  };
  const values = lines.filter(({ name }) => !off.has(name)).flatMap((line) => words(line, inWords));
  values.push(...medium.flatMap((line) => words(line, (y) => signedPercent(y, 2))));
  write("readout", [duration(at_s, 4, to_s - from_s < 60 ? 2 : 0), ...values].join(" · "));
}

const trendChart = new TimeChart(byId("trend-plot"), {
  height: 230,
  labelled: true,
  least: 0.01,
  tick: inWords,
  point,
});
const mediumChart = new TimeChart(byId("medium-plot"), {
  height: 92,
  labelled: false,
  least: 0.012,
  tick: (y) => signedPercent(y),
  point,
});

function draw() {
  trendChart.drawLines(lines.filter(({ name }) => !off.has(name)));
  mediumChart.drawLines(medium);
  show(
    byId("legend"),
    lines.map(({ name, colour }) => {
      const box = html("input", { type: "checkbox", value: name, checked: !off.has(name) });
      return tinted(html("label", { className: "name" }, box, ` ${name}`), colour);
    }),
  );
}

async function fetchTrends() {
  const { status, zoom, frequency_hz, epoch } = state;
  if (!status || state.offline || !quantities.value) return 1000;
  const key = quantities.value;
  const points = Math.max(100, Math.min(byId("plots").clientWidth, MOST_POINTS));
  const settled = zoom !== null && zoom[1] < status.elapsed_s - 5;
  const wanted = [
    epoch,
    status.run,
    status.state,
    zoom,
    key,
    frequency_hz,
    points,
    state.historyRevision,
    state.events.length,
    settled || status.counters.imaged,
  ].join();
  const [from_s, to_s] = span();
  if (wanted !== asked) {
    // A little beyond the span, so that the lines reach its edges.
    const margin_s = (to_s - from_s) / 10;
    const keys = { from_s: from_s - margin_s, to_s: to_s + margin_s, points, ...QUANTITIES[key].getRequestKeys() };
    /** @type {Trends} */
    const reply = await ask("trends", keys);
    if (epoch !== state.epoch || key !== quantities.value) return 0;
    asked = wanted;
    update({ names: reply.names });
    lines = QUANTITIES[key].getLines(reply, state.setup);
    frequencies.hidden = QUANTITIES[key].subject !== "regions";
    const { elapsed_s, value } = reply.medium;
    medium =
      elapsed_s.length > 0
        ? [{ name: "medium", colour: MEDIUM_COLOUR, elapsed_s, curve: mapCurve(value, (g) => g - 1) }]
        : [];
  }
  draw();
  // A long span gains a pixel only now and then.
  return 1000 * Math.max(1, Math.min((to_s - from_s) / points, 10));
}

function listFrequencies() {
  const all = state.setup?.frequencies_hz ?? [];
  if (all.length > 0 && !all.includes(state.frequency_hz)) {
    set({ frequency_hz: state.setup?.cell_frequency_hz });
  }
  frequencies.replaceChildren(
    ...all.map((hz) => new Option(frequency(hz), String(hz), false, hz === state.frequency_hz)),
  );
}

function listQuantities() {
  const selected = quantities.value;
  // The settings reply is complete once it has frequencies.
  if (!state.setup?.frequencies_hz.length) return;
  quantities.replaceChildren(
    ...Object.entries(QUANTITIES)
      .filter(([, { subject }]) => subject !== "spheroids" || state.setup?.measures_spheroids)
      .map(([key, { label }]) => new Option(label, key, false, key === selected)),
  );
}

export function startTrends() {
  const refresh = repeat(fetchTrends);
  quantities.onchange = refresh;
  frequencies.onchange = () => set({ frequency_hz: Number(frequencies.value) });
  byId("legend").onchange = ({ target }) => {
    if (target instanceof HTMLInputElement) off[target.checked ? "delete" : "add"](target.value);
    draw();
  };
  on(["setup"], listQuantities);
  on(["setup"], listFrequencies);
  on(["zoom", "frequency_hz", "epoch", "events", "historyRevision"], refresh);
  const redraw = () => [trendChart, mediumChart].forEach(({ plot }) => plot?.redraw(false));
  on(["past_s"], redraw);
  on(["image"], () => void (state.past_s !== null && redraw()));
  point(null);
  show(byId("plot-key"), [
    createLegendEntry("medium", MEDIUM_COLOUR),
    ...Object.values(RULES).map(([name, colour]) => createLegendEntry(name, colour, "rule")),
  ]);
}
