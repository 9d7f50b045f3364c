// Stops the user from seeding over a baseline that drifted or lacks electrodes.

import { createDialog } from "./dialog.js";
import { byId, find, write } from "./dom.js";
import { getShownExperiment, on, set, state } from "./state.js";
import { reword } from "./wording.js";

const ACCEPTED_KEY = "eitd-accepted-baseline";
const WARNING_KINDS = ["baseline-drift", "baseline-incomplete"];

/**
 * The texts of those of the present baseline. A mark since then means that the cells may be in, and it is too late.
 * @param {Status} status @param {TimedEvent[]} events @param {{elapsed_s: number}[]} marks
 */
export function listBaselineWarnings(status, events, marks) {
  const baseline_s = events.findLast(({ kind }) => kind === "baseline")?.elapsed_s ?? Infinity;
  const isTooLate = status.state === "finished" || marks.some(({ elapsed_s }) => elapsed_s > baseline_s);
  if (isTooLate || status.state === "baseline") return [];
  return events
    .filter(({ kind, elapsed_s }) => WARNING_KINDS.includes(kind) && elapsed_s >= baseline_s)
    .map(({ text }) => reword(text));
}

function listWarnings() {
  if (!state.status) return [];
  // A plate is judged once all its wells have their baselines.
  const plateWarnings = state.status.state === "imaging" ? state.plateWarnings : [];
  return [...listBaselineWarnings(state.status, state.events, state.marks), ...plateWarnings];
}

function getBaselineKey() {
  const baselines = [state.status, ...(state.status?.wells ?? [])].map((status) => status?.baseline);
  return [getShownExperiment().id, ...baselines].join(" ");
}

export function startBaselineWarning() {
  const box = find("#baseline-warning-dialog", HTMLDialogElement);
  let shownKey = "";
  const open = createDialog("baseline-warning", async ({ accept }) => {
    if (accept) localStorage.setItem(ACCEPTED_KEY, shownKey);
    else byId("baseline").click();
    return "";
  });
  on(["events", "status", "plateWarnings"], () => {
    const isAccepted = localStorage.getItem(ACCEPTED_KEY) === getBaselineKey();
    const text = (isAccepted ? [] : listWarnings()).join(" ");
    if (text !== state.baselineWarning) set({ baselineWarning: text });
    if (!text) return box.close();
    write("baseline-warning", text);
    if (!state.control || shownKey === getBaselineKey()) return;
    shownKey = getBaselineKey();
    open();
  });
}
