// Numbers in words.

/** @param {number} value */
export const number = (value, digits = 3) => String(Number(value.toPrecision(digits))).replace("-", "−");

/** @param {number} share */
export const signedPercent = (share, digits = 3) => `${share > 0 ? "+" : ""}${number(100 * share, digits)}%`;

/** @param {number} hz */
export function frequency(hz) {
  if (hz >= 1e6) return `${number(hz / 1e6, 4)} MHz`;
  return hz >= 1e3 ? `${number(hz / 1e3, 4)} kHz` : `${number(hz, 4)} Hz`;
}

/** @param {number} count */
export const bytes = (count) => (count >= 1e9 ? `${number(count / 1e9)} GB` : `${number(count / 1e6)} MB`);

/** @type {[string, number][]} */
const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
];

/** Such as "2 d 3 h": the largest `most` units, less those that are 0. @param {number} seconds */
export function duration(seconds, most = 2, decimals = 0) {
  let left = Number(Math.abs(seconds).toFixed(decimals));
  const first = UNITS.findIndex(([, size]) => left >= size || size === 1);
  const parts = UNITS.slice(first, first + most).flatMap(([unit, size]) => {
    const count = size === 1 ? Number(left.toFixed(decimals)) : Math.floor(left / size);
    left -= count * size;
    return count > 0 ? [`${count}\u00a0${unit}`] : [];
  });
  return parts.length > 0 ? (seconds < 0 ? "−" : "") + parts.join(" ") : "0 s";
}

const CLOCK = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {number} unix_ns */
export const clock = (unix_ns) => CLOCK.format(unix_ns / 1e6);

/** @param {{name: string, started_ns: number}} experiment */
export const formatExperimentTitle = ({ name, started_ns }) =>
  `${name ? `“${name}”` : "The unnamed experiment"}, started ${clock(started_ns)}`;

/** @param {string} text @param {number} most */
export function shortened(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

/** The smallest of 1, 2, 5, 10 ... that is at least a positive value. @param {number} value */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}
