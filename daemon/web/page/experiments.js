// The list of all experiments, from which each can be opened, exported or compared.

import { ask, explain, makeViewUrl } from "./api.js";
import { compareExperiments } from "./comparison.js";
import { byId, find, html, show, write } from "./dom.js";
import { openExportDialog } from "./exports.js";
import { bytes, clock, duration, formatExperimentTitle } from "./format.js";

const box = find("#experiments-dialog", HTMLDialogElement);

/** A well of an experiment. @typedef {ExperimentLabel & {name: string, well?: string}} Source */
/** @type {Set<Source>} */
const selected = new Set();

/** @param {ExperimentLabel} experiment @param {boolean} isPlate */
async function exportExperiment(experiment, isPlate) {
  const keys = { experiment: experiment.id, well: undefined };
  try {
    const setup = await ask("settings", keys);
    /** @type {TimedEvent[]} */
    const events = isPlate ? [] : (await ask("events", keys)).events;
    openExportDialog(experiment, undefined, {
      hasSpheroids: setup.measures_spheroids,
      hasRegionChanges: events.some(({ kind }) => kind === "regions"),
      isPlate,
    });
  } catch (error) {
    write("experiments-error", explain(error));
  }
}

/** @param {Source} source */
function createComparisonCheckbox(source) {
  const checkbox = html("input", { type: "checkbox", ariaLabel: `Compare ${source.name}` });
  checkbox.onchange = () => {
    selected[checkbox.checked ? "add" : "delete"](source);
    compareExperiments([...selected]);
  };
  return checkbox;
}

/** @param {Source} plate @param {string[]} wells */
function createWellChoices(plate, wells) {
  const createChoice = (/** @type {string} */ well) =>
    html("label", {}, createComparisonCheckbox({ ...plate, well, name: `${plate.name}, ${well}` }), well);
  return html("details", {}, html("summary", {}, `Compare its ${wells.length} wells`), ...wells.map(createChoice));
}

/** @param {ExperimentSummary} summary */
function createRow(summary) {
  const { id, notes, started_ns, duration_s, problem, current, wells } = summary;
  if (problem) return html("li", { className: "quiet" }, `${id}: ${problem}`);
  const name = summary.name || `Unnamed, ${clock(started_ns)}`;
  const source = { id, name, title: formatExperimentTitle(summary) };
  const isPlate = wells.length > 0;
  const details = [clock(started_ns), duration(duration_s), bytes(summary.bytes), ...(current ? ["the latest"] : [])];
  return html(
    "li",
    {},
    isPlate ? "" : createComparisonCheckbox(source),
    html(
      "div",
      {},
      html("a", { href: makeViewUrl(current ? undefined : id), title: notes }, name),
      html("p", { className: "quiet" }, details.join(" · ")),
      isPlate ? createWellChoices(source, wells) : "",
    ),
    html("button", { ariaLabel: `Export ${name}`, onclick: () => exportExperiment(source, isPlate) }, "Export…"),
  );
}

async function openList() {
  selected.clear();
  compareExperiments([]);
  write("experiments-error", "");
  byId("experiment-list").replaceChildren(html("li", { className: "quiet" }, "Loading…"));
  box.showModal();
  try {
    /** @type {{experiments: ExperimentSummary[]}} */
    const { experiments } = await ask("experiments", { experiment: undefined, well: undefined });
    show(byId("experiment-list"), experiments.toReversed().map(createRow));
  } catch (error) {
    write("experiments-error", explain(error));
  }
}

export function startExperiments() {
  byId("experiments").onclick = openList;
  find(".cancel", HTMLElement, box).onclick = () => box.close();
}
