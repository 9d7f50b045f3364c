// Positions the labels of an overlay so that none covers another. Lengths are in the overlay's units.

/** @typedef {{x: number, y: number, width: number, height: number}} Box By its centre. */

/** The mean width of a bold character, with a margin, as a share of the font size. */
const CHARACTER_WIDTH = 0.68;
const GAP = 2;

export class LabelLayout {
  /** @type {Box[]} */
  #boxes = [];
  #fontSize;
  #edge;

  /** @param {number} fontSize @param {number} edge Half the overlay's width. */
  constructor(fontSize, edge) {
    this.#fontSize = fontSize;
    this.#edge = edge;
  }

  /** @param {string} text */
  #measure(text) {
    return { width: CHARACTER_WIDTH * this.#fontSize * [...text].length, height: 1.25 * this.#fontSize };
  }

  /** For a label that cannot move. @param {string} text @param {number} x @param {number} y */
  reserve(text, x, y) {
    this.#boxes.push({ x, y, ...this.#measure(text) });
  }

  /**
   * The nearest free position beside a circle; null if there is none, and the legend alone names it.
   * @param {string} text @param {{cx: number, cy: number, r: number}} circle
   */
  findPosition(text, { cx, cy, r }) {
    const { width, height } = this.#measure(text);
    const [inwardX, inwardY] = [cx < 0 ? 1 : -1, cy < 0 ? 1 : -1];
    const [across, down] = [r + GAP + width / 2, r + GAP + height / 2];
    const offsets = [
      [0, inwardY * down],
      [0, -inwardY * down],
      [inwardX * across, 0],
      [-inwardX * across, 0],
      ...[1, 2].flatMap((row) => [1, -1].map((side) => [0, side * inwardY * (down + row * (height + 1))])),
      [0, 0],
    ];
    const clamp = (/** @type {number} */ x) => Math.max(width / 2 - this.#edge, Math.min(x, this.#edge - width / 2));
    const isFree = (/** @type {Box} */ { x, y }) =>
      Math.abs(y) + height / 2 <= this.#edge &&
      this.#boxes.every(
        (box) => 2 * Math.abs(box.x - x) >= box.width + width || 2 * Math.abs(box.y - y) >= box.height + height,
      );
    const position = offsets.map(([dx, dy]) => ({ x: clamp(cx + dx), y: cy + dy, width, height })).find(isFree);
    if (position) this.#boxes.push(position);
    return position ?? null;
  }
}
