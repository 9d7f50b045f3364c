// The mean pixel of each region in the images that are shown, against frequency.

import { axis, Chart, createLegendEntry, createSpacedLabels } from "./chart.js";
import { getRegionColour } from "./colours.js";
import { byId, show } from "./dom.js";
import { frequency, roundUp, signedPercent } from "./format.js";
import { on, state, WELL } from "./state.js";

const SMALLEST_RANGE = 0.01;

/** By frequency; null if the circle holds no pixel's centre. @param {ImageSet} image @param {number} diameter_mm @param {Region} region */
function means(image, diameter_mm, region) {
  const size = image.shape[1];
  /** @type {number[]} */
  const inside = [];
  for (let row = 0; row < size; ++row) {
    const y = (0.5 - (row + 0.5) / size) * diameter_mm;
    if (Math.abs(y - region.y_mm) > region.radius_mm) continue;
    for (let column = 0; column < size; ++column) {
      const x = ((column + 0.5) / size - 0.5) * diameter_mm;
      const inRegion = (x - region.x_mm) ** 2 + (y - region.y_mm) ** 2 <= region.radius_mm ** 2;
      if (inRegion && x * x + y * y <= diameter_mm ** 2 / 4) inside.push(row * size + column);
    }
  }
  const sum = (/** @type {number} */ start) => inside.reduce((total, pixel) => total + image.array[start + pixel], 0);
  return image.frequencies_hz.map((_, index) => (inside.length > 0 ? sum(index * size * size) / inside.length : null));
}

/** In steps, so that the axis holds still. @param {number} value */
const reach = (value) => (value > SMALLEST_RANGE / 10 ? roundUp(Math.max(1.1 * value, SMALLEST_RANGE)) : 0);

export function startSpectrum() {
  const box = byId("spectrum");
  const chart = new Chart(box, 190, {
    cursor: { show: false },
    padding: [12, 26, 0, 0],
    scales: {
      x: { time: false, range: (_, low, high) => [low - 0.05, high + 0.05] },
      y: { range: (_, low, high) => [-reach(-low) || -SMALLEST_RANGE / 2, reach(high) || SMALLEST_RANGE / 2] },
    },
    axes: [
      axis({
        size: 28,
        splits: (plot) => [...plot.data[0]],
        values: createSpacedLabels((x) => frequency(10 ** x)),
      }),
      axis({ size: 52, values: (_, ys) => ys.map((y) => signedPercent(y)) }),
    ],
  });

  on(["image", "regions", "regionIds", "objects", "draft"], () => {
    const { image, setup, draft } = state;
    if (!image || !setup) return chart.draw([{}], [[], []]);
    const { diameter_mm } = setup.sensor;
    const well = { name: WELL, x_mm: 0, y_mm: 0, radius_mm: diameter_mm };
    const regions = [
      ...(state.regions.length > 0 ? state.regions : [well, ...state.objects]),
      ...(draft ? [draft] : []),
    ];
    const order = [...image.frequencies_hz.keys()].sort((a, b) => image.frequencies_hz[a] - image.frequencies_hz[b]);
    const hz = order.map((index) => image.frequencies_hz[index]);
    const rows = regions
      .map((region) => means(image, diameter_mm, region))
      .map((row) => order.map((index) => row[index]));
    const series = regions.map((region) => ({
      colour: region === draft ? "var(--ink)" : getRegionColour(region.name),
      width: 2,
      dash: region === draft ? [5, 3] : [],
      points: { show: true, size: 6 },
    }));
    show(
      byId("spectrum-legend"),
      regions.map((region, index) =>
        createLegendEntry(region === draft ? `${region.name} (not saved)` : region.name, series[index].colour),
      ),
    );
    chart.draw(series, [hz.map(Math.log10), ...rows]);
    const spoken = rows.map((row) =>
      row.map((mean, index) => `${signedPercent(mean ?? 0)} at ${frequency(hz[index])}`),
    );
    box.ariaLabel = regions.map(({ name }, index) => `${name}: ${spoken[index].join(", ")}`).join(". ");
  });
}
