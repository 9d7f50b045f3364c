// The marks of a plate, each once, with the wells that have it.

import { byId, html, show } from "./dom.js";
import { clock, duration } from "./format.js";
import { editMark } from "./marks.js";
import { on, state, update } from "./state.js";

/** @type {Map<string, Mark[]>} */
const marksByWell = new Map();

/** @param {string} well @param {Mark[]} marks */
export function setWellMarks(well, marks) {
  marksByWell.set(well, marks);
  const distinct = new Map([...marksByWell.values()].flat().map((mark) => [mark.id, mark]));
  update({ marks: [...distinct.values()].sort((a, b) => a.elapsed_s - b.elapsed_s) });
  renderMarks();
}

/** @param {Mark} mark */
function createRow({ id, text, elapsed_s, time_ns }) {
  const names = state.status?.wells.map(({ well }) => well) ?? [];
  const wells = names.filter((name) => marksByWell.get(name)?.some((mark) => mark.id === id));
  return html(
    "li",
    {},
    html("span", { className: "quiet", title: clock(time_ns) }, duration(elapsed_s)),
    html("b", {}, text),
    html("span", { className: "quiet" }, wells.length === names.length ? "all wells" : wells.join(", ")),
    html("button", { className: "control", value: id, ariaLabel: `Edit ${text}` }, "Edit…"),
  );
}

function renderMarks() {
  const rows = state.marks.toReversed().map(createRow);
  show(byId("plate-marks"), rows.length > 0 ? rows : [html("li", { className: "quiet" }, "None yet.")]);
}

export function startPlateMarks() {
  byId("plate-marks").onclick = ({ target }) => {
    const mark = state.marks.find(({ id }) => target instanceof HTMLButtonElement && id === target.value);
    if (mark) editMark(mark);
  };
  on(["epoch"], () => {
    marksByWell.clear();
    renderMarks();
  });
}
