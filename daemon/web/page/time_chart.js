// Curves against the experiment's time, with its marks.

import { axis, Chart, createSpacedLabels, FONT } from "./chart.js";
import { duration, number, shortened } from "./format.js";
import { state } from "./state.js";
import { resolveColour } from "./theme.js";
import { seek } from "./timeline.js";
import uPlot from "./uPlot.esm.js";
import { span, zoomTo } from "./zoom.js";

const TICKS_S = [
  ...[0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30],
  ...[1, 2, 5, 10, 15, 30].map((minutes) => 60 * minutes),
  ...[1, 2, 3, 6, 12].map((hours) => 3600 * hours),
  ...[1, 2, 7, 14, 28, 56, 182, 364].map((days) => 86400 * days),
];
const LABEL_ROWS = 3;

/** The name and the colour of each kind of vertical line. */
export const RULES = {
  mark: ["mark", "var(--ink)"],
  baseline: ["baseline", "var(--faint)"],
  event: ["other event", "var(--warn)"],
  image: ["time of the images", "var(--accent)"],
};

function createTimeAxis(hasLabels = true) {
  return axis({
    size: hasLabels ? 26 : 0,
    incrs: TICKS_S,
    space: (_plot, _axis, low, high) => (high - low < high / 20 ? 130 : high - low < high / 2 ? 85 : 65),
    values: createSpacedLabels((x) => (hasLabels ? duration(x, 4, 2) : "")),
  });
}

/** Without a cursor or zoom. Its y axis reaches 0. @param {HTMLElement} box @param {number} height */
export function createPlainTimeChart(box, height, hasMarks = false) {
  return new Chart(box, height, {
    padding: [8, 14, 0, 0],
    cursor: { show: false },
    scales: {
      x: { time: false },
      y: { range: (_, low, high) => (low || high ? [1.04 * Math.min(low, 0), 1.04 * Math.max(high, 0)] : [0, 1]) },
    },
    hooks: { draw: hasMarks ? [(plot) => drawEvents(plot, true)] : [] },
    axes: [createTimeAxis(), axis({ size: 58, values: (_, ys) => ys.map((y) => number(y)) })],
  });
}

/** @param {uPlot} plot @param {boolean} labelled */
function drawEvents(plot, labelled) {
  const { ctx, bbox } = plot;
  const px = uPlot.pxRatio;
  const { min: from_s = 0, max: to_s = 0 } = plot.scales.x;
  const rule = (/** @type {number} */ x, /** @type {keyof typeof RULES} */ kind, height = bbox.height) => {
    ctx.fillStyle = resolveColour(RULES[kind][1]);
    ctx.fillRect(x - px / 2, bbox.top + bbox.height - height, px, height);
  };
  ctx.save();
  ctx.font = `600 ${FONT.replace("12", String(12 * px))}`;
  ctx.textAlign = "left";
  ctx.textBaseline = "top";
  const rowEnds = Array(LABEL_ROWS).fill(-Infinity);
  const labels = [];
  let lastX = -Infinity;
  const events = [...state.events, ...state.marks.map((mark) => ({ ...mark, kind: "mark" }))];
  for (const { kind, text, elapsed_s } of events.sort((a, b) => a.elapsed_s - b.elapsed_s)) {
    if (elapsed_s < from_s || elapsed_s > to_s) continue;
    const x = Math.round(plot.valToPos(elapsed_s, "x", true));
    if (kind !== "mark" && kind !== "baseline") {
      if (x > lastX) rule((lastX = x), "event", 9 * px);
      continue;
    }
    rule(x, kind);
    if (labelled) labels.push({ kind, text, x });
  }
  for (const { kind, text, x } of labels) {
    const label = kind === "mark" ? shortened(text, 28) : kind;
    const width = ctx.measureText(label).width + 8 * px;
    const left = x + width > bbox.left + bbox.width ? x - width : x + px;
    const row = rowEnds.findIndex((rowEnd) => rowEnd < left);
    if (row < 0) continue;
    rowEnds[row] = left + width;
    const top = bbox.top + 17 * px * row;
    ctx.fillStyle = resolveColour("var(--surface)");
    ctx.fillRect(left, top, width - px, 16 * px);
    ctx.fillStyle = resolveColour(kind === "mark" ? "var(--ink)" : "var(--quiet)");
    ctx.fillText(label, left + 4 * px, top + 2 * px);
  }
  const shown_s = state.past_s === null ? NaN : (state.image?.elapsed_s ?? state.past_s);
  if (shown_s >= from_s && shown_s <= to_s) {
    for (const offset of [0, px]) rule(plot.valToPos(shown_s, "x", true) + offset, "image");
  }
  ctx.restore();
}

/** A drag zooms, and a click shows the images of that time. @param {uPlot} plot */
function listen(plot) {
  let downX = 0;
  plot.over.addEventListener("pointerdown", ({ clientX }) => (downX = clientX));
  plot.over.addEventListener("click", ({ clientX }) => {
    if (Math.abs(clientX - downX) < 4) seek(plot.posToVal(clientX - plot.over.getBoundingClientRect().x, "x"));
  });
}

/** @param {uPlot} plot */
function zoomToSelection(plot) {
  const { left, width } = plot.select;
  if (width > 0) zoomTo(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
  plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
}

export class TimeChart extends Chart {
  /**
   * @param {HTMLElement} box
   * @param {{height: number, labelled: boolean, least: number, tick: (y: number) => string,
   *   point: (elapsed_s: number | null) => void}} how The y axis always reaches 0 and `least`.
   */
  constructor(box, { height, labelled, least, tick, point }) {
    super(box, height, {
      padding: [8, 14, labelled ? 8 : 0, 0],
      cursor: { y: false, points: { show: false }, drag: { setScale: false, dist: 4 }, bind: { dblclick: () => null } },
      scales: {
        x: { time: false, range: () => [...span()] },
        y: {
          range: (_, low, high) => {
            const [bottom, top] = [Math.min(low ?? 0, labelled ? 0 : -least), Math.max(high ?? 0, least)];
            return [bottom - 0.04 * (top - bottom), top + (labelled ? 0.14 : 0.04) * (top - bottom)];
          },
        },
      },
      axes: [createTimeAxis(!labelled), axis({ size: 58, space: labelled ? 36 : 20, values: (_, ys) => ys.map(tick) })],
      hooks: {
        ready: [listen],
        draw: [(plot) => drawEvents(plot, labelled)],
        setSelect: [zoomToSelection],
        setCursor: [(plot) => point((plot.cursor.left ?? -1) < 0 ? null : plot.posToVal(plot.cursor.left ?? 0, "x"))],
      },
    });
  }
}
