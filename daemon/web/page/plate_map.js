// The dialog that edits the plate map, and the choice of wells for a mark.

import { explain } from "./api.js";
import { createDialog, sendCommand } from "./dialog.js";
import { byId, find, html, show, toast } from "./dom.js";
import { number } from "./format.js";
import { getShownExperiment, state } from "./state.js";

/** The label of each column. @type {[Exclude<keyof WellTreatment, "name">, string][]} */
const COLUMNS = [
  ["treatment", "Treatment"],
  ["dose", "Dose"],
  ["dose_unit", "Unit"],
  ["exclude_reason", "Reason to exclude"],
];

/** @param {WellTreatment} well */
export function formatTreatment({ treatment, dose, dose_unit }) {
  const amount = dose === null ? "" : dose === 0 ? "control" : `${number(dose, 4)} ${dose_unit}`.trim();
  return [treatment, amount].filter(Boolean).join(", ");
}

/** @param {WellTreatment} well @param {number} index */
function createRow(well, index) {
  const cells = COLUMNS.map(([key, label]) => {
    const limits = key === "dose" ? { type: "number", min: "0", step: "any" } : { maxLength: 200 };
    const properties = { name: `${index} ${key}`, defaultValue: String(well[key] ?? ""), ...limits };
    return html("td", {}, html("input", { ...properties, ariaLabel: `${label} of ${well.name}` }));
  });
  return html("tr", {}, html("th", { scope: "row" }, well.name), ...cells);
}

/** Excel's plain "CSV" is Windows-1252, and its "CSV UTF-8" is UTF-8. @param {File} file */
async function readCsv(file) {
  const text = await file.text();
  return text.includes("\uFFFD") ? new TextDecoder("windows-1252").decode(await file.arrayBuffer()) : text;
}

export function startPlateMap() {
  /** As it was when the dialog opened, so that only edited wells replace a colleague's. @type {WellTreatment[]} */
  let original = [];
  const open = createDialog("plate-map", (values, { id }) => {
    const edited = original.map((well, index) => {
      const entries = COLUMNS.map(([key]) => [key, values[`${index} ${key}`].trim()]);
      const dose = values[`${index} dose`];
      return { ...well, ...Object.fromEntries(entries), dose: dose === "" ? null : Number(dose) };
    });
    const wells = edited.filter((well, index) => JSON.stringify(well) !== JSON.stringify(original[index]));
    return sendCommand("set-plate-map", { experiment: id, wells });
  });
  byId("edit-plate-map").onclick = () => {
    original = state.plateMap;
    const headings = ["Well", ...COLUMNS.map(([, label]) => label)].map((label) => html("th", { scope: "col" }, label));
    byId("plate-map").replaceChildren(html("tr", {}, ...headings), ...original.map(createRow));
    open();
  };
  const fileInput = find("#plate-map-file", HTMLInputElement);
  fileInput.onchange = async () => {
    const file = fileInput.files?.item(0);
    if (!file) return;
    try {
      toast(await sendCommand("set-plate-map", { experiment: getShownExperiment().id, csv: await readCsv(file) }));
      find("#plate-map-dialog", HTMLDialogElement).close();
    } catch (error) {
      show(find("#plate-map-dialog .error", HTMLElement), [new Text(explain(error))]);
    }
    fileInput.value = "";
  };
}

const listWellCheckboxes = () => [...byId("mark-well-list").querySelectorAll("input")];

/** Fills the mark dialog's list of wells, with all of them chosen. */
export function resetMarkWells() {
  const createChoice = (/** @type {WellTreatment} */ { name }) =>
    html("label", {}, html("input", { type: "checkbox", value: name, defaultChecked: true }), name);
  byId("mark-wells").hidden = state.plateMap.length < 2;
  byId("mark-well-list").replaceChildren(...state.plateMap.map(createChoice));
  const all = find("#mark-all-wells", HTMLInputElement);
  all.onchange = () => listWellCheckboxes().forEach((checkbox) => (checkbox.checked = all.checked));
}

/** The key `wells` of a mark; undefined for the whole plate. */
export function readMarkWells() {
  const checkboxes = listWellCheckboxes();
  const chosen = checkboxes.filter(({ checked }) => checked).map(({ value }) => value);
  return chosen.length === checkboxes.length ? undefined : chosen;
}
