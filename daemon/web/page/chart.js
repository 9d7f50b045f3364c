// A uPlot that fits its box, in the page's style.

import { html, tinted } from "./dom.js";
import { on } from "./state.js";
import { resolveColour } from "./theme.js";
import uPlot from "./uPlot.esm.js";

/** @typedef {{name: string, colour: string, elapsed_s: number[], curve: Curve}} Line */
/** @typedef {uPlot.Series & {colour?: string}} Series `colour` is any CSS colour. */

export const FONT = "12px system-ui, sans-serif";
const LABEL_GAP_PX = 8;
/** Of uPlot.join: a null also covers the neighbouring times at which only other lines have points. */
const NULL_EXPAND = 2;

const textMeter = html("canvas").getContext("2d");

/** @param {uPlot.Axis} own @returns {uPlot.Axis} */
export function axis(own) {
  const grid = { stroke: () => resolveColour("var(--grid)"), width: 1 };
  return { stroke: () => resolveColour("var(--quiet)"), font: FONT, grid, ticks: { show: false }, ...own };
}

/**
 * The labels of the x axis, without those that would overlap an earlier one or leave the chart.
 * @param {(x: number) => string} formatLabel
 * @returns {(plot: uPlot, xs: number[]) => string[]}
 */
export function createSpacedLabels(formatLabel) {
  return (plot, xs) => {
    const { min = 0, max = 1 } = plot.scales.x;
    // The layout is not final when labels are requested, so the plot's width is a lower bound.
    const perUnit = (plot.width - 80) / (max - min || 1);
    let previousEnd = -Infinity;
    if (textMeter) textMeter.font = FONT;
    return xs.map((x) => {
      const label = formatLabel(x);
      const halfWidth = (textMeter?.measureText(label).width ?? 0) / 2;
      const centre = (x - min) * perUnit;
      if (centre - halfWidth < previousEnd + LABEL_GAP_PX || centre + halfWidth > plot.width - 58) return "";
      previousEnd = centre + halfWidth;
      return label;
    });
  };
}

/** @param {string} name @param {string} colour @param {string} shape A class of the swatch. */
export function createLegendEntry(name, colour, shape = "") {
  return tinted(html("span", { className: "name" }, html("span", { className: `swatch ${shape}` }), name), colour);
}

export class Chart {
  /** @type {uPlot | null} */
  plot = null;
  #key = "";
  #box;
  #height;
  #options;

  /** @param {HTMLElement} box @param {number} height @param {Partial<uPlot.Options>} options */
  constructor(box, height, options) {
    this.#box = box;
    this.#height = height;
    this.#options = options;
    box.style.height = `${height}px`;
    new ResizeObserver(() => this.plot?.setSize({ width: box.clientWidth, height })).observe(box);
    on(["theme"], () => this.plot?.redraw());
  }

  /** @param {Series[]} series @param {uPlot.AlignedData} data @param {uPlot.Band[]} bands */
  draw(series, data, bands = []) {
    const key = JSON.stringify(series);
    if (this.plot && key === this.#key) return this.plot.setData(data);
    this.#key = key;
    this.plot?.destroy();
    const themed = series.map(({ colour, ...rest }) => {
      const stroke = () => resolveColour(colour ?? "");
      return colour ? { ...rest, stroke, points: { ...rest.points, stroke, fill: stroke } } : rest;
    });
    const size = { width: this.#box.clientWidth, height: this.#height };
    const options = { legend: { show: false }, ...this.#options, ...size, series: [{}, ...themed], bands };
    this.plot = new uPlot(options, data, this.#box);
  }

  /** Each line is its mean, in a band from `min` to `max`, and breaks at each null. @param {Line[]} lines */
  drawLines(lines) {
    if (lines.length === 0) return this.draw([{}], [[0], [null]]);
    const edge = { width: 0, points: { show: false } };
    const series = lines.flatMap(({ colour }) => [edge, edge, { colour, width: 2, points: { size: 5, space: 7 } }]);
    const tables = lines.map(
      ({ elapsed_s, curve }) => /** @type {uPlot.AlignedData} */ ([elapsed_s, curve.max, curve.min, curve.mean]),
    );
    /** @type {uPlot.Band[]} */
    const bands = lines.map(({ colour }, index) => ({
      series: [3 * index + 1, 3 * index + 2],
      fill: () => resolveColour(`color-mix(in srgb, ${colour} 22%, transparent)`),
    }));
    const nullModes = tables.map((table) => table.map(() => NULL_EXPAND));
    this.draw(series, uPlot.join(tables, nullModes), bands);
  }
}
