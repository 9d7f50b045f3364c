// Adding, correcting and withdrawing marks.

import { Refusal } from "./api.js";
import { createDialog, sendCommand } from "./dialog.js";
import { byId, find } from "./dom.js";
import { readMarkWells, resetMarkWells } from "./plate_map.js";
import { state } from "./state.js";

/** An unanswered mark that is sent again within this time keeps its first time, so the daemon sees that it is one. */
const RETRY_WINDOW_MS = 300_000;

/** The last mark that got no reply. @type {{key: string, elapsed_s: number, sentTime: number} | null} */
let unanswered = null;
/** @type {Mark | null} */
let editedMark = null;

/** The values of an input of type date and one of type time, in the local time zone. @param {number} unix_ms */
function formatLocalTime(unix_ms) {
  const shifted = new Date(unix_ms - 60_000 * new Date(unix_ms).getTimezoneOffset()).toISOString();
  return { date: shifted.slice(0, 10), time: shifted.slice(11, 19) };
}

/** In Unix nanoseconds. Without a date, the latest such time. @param {string} date @param {string} time */
function parseLocalTime(date, time) {
  const moment = new Date(`${date || formatLocalTime(Date.now()).date}T${time}`);
  if (!date && moment.getTime() > Date.now() + 60_000) moment.setDate(moment.getDate() - 1);
  return moment.getTime() * 1e6;
}

/** @type {import("./dialog.js").Action} */
async function addMark({ text, ago, unit, date, time }, { id }) {
  const keys = { experiment: id, text: text.trim(), wells: readMarkWells() };
  if (time) return sendCommand("mark", { ...keys, time_ns: parseLocalTime(date, time) });
  const ago_s = Number(ago) * Number(unit);
  const key = JSON.stringify([keys, ago_s]);
  if (unanswered?.key !== key || Date.now() - unanswered.sentTime > RETRY_WINDOW_MS) {
    const now_s = (state.status?.elapsed_s ?? 0) + (Date.now() - state.statusTime) / 1000;
    unanswered = { key, elapsed_s: now_s - ago_s, sentTime: Date.now() };
  }
  try {
    const reply = await sendCommand("mark", { ...keys, elapsed_s: unanswered.elapsed_s });
    unanswered = null;
    return reply;
  } catch (error) {
    if (error instanceof Refusal) unanswered = null;
    throw error;
  }
}

const openEditDialog = createDialog("edit-mark", ({ text, date, time, withdraw }, { id }) => {
  const keys = { experiment: id, id: editedMark?.id };
  if (withdraw) return sendCommand("withdraw-mark", keys);
  const time_ns = parseLocalTime(date, time);
  // The fields show whole seconds, so an unchanged time is not sent.
  const isMoved = Math.round(time_ns / 1e9) !== Math.floor((editedMark?.time_ns ?? 0) / 1e9);
  return sendCommand("correct-mark", { ...keys, text: text.trim(), time_ns: isMoved ? time_ns : undefined });
});

/** @param {Mark} mark */
export function editMark(mark) {
  editedMark = mark;
  for (const [name, value] of Object.entries({ text: mark.text, ...formatLocalTime(mark.time_ns / 1e6) })) {
    find(`#edit-mark-dialog [name=${name}]`, HTMLInputElement).defaultValue = value;
  }
  openEditDialog();
}

export function startMarks() {
  const open = createDialog("mark", addMark);
  const getField = (/** @type {string} */ name) => find(`#mark-dialog [name=${name}]`, HTMLInputElement);
  const updateFields = () => {
    getField("time").required = getField("date").value !== "";
    getField("ago").disabled = getField("time").value !== "";
  };
  byId("mark-dialog").oninput = updateFields;
  byId("mark").onclick = () => {
    resetMarkWells();
    open();
    updateFields();
  };
}
