// The marks and events of the experiment.

import { ask, WELL_NAME } from "./api.js";
import { byId, find, html, show } from "./dom.js";
import { clock, duration } from "./format.js";
import { editMark } from "./marks.js";
import { on, set, state, update } from "./state.js";
import { seek } from "./timeline.js";
import { reword } from "./wording.js";

const MOST_LISTED = 300;
/** These are listed from the request `marks`, which applies the withdrawals. */
const MARK_KINDS = ["mark", "mark-withdrawn"];
const BAD_KINDS = ["alarm", "baseline-drift", "baseline-incomplete"];
const onlyMarks = find("#only-marks", HTMLInputElement);

let after = 0;

export const isMarkEvent = (/** @type {TimedEvent} */ { kind }) => MARK_KINDS.includes(kind);

/** All events from the cursor `next` on, and the cursor after them. @param {number} next @param {string} [well] */
export async function fetchEventsAfter(next, well = WELL_NAME) {
  /** @type {TimedEvent[]} */
  let added = [];
  let revision = 0;
  for (let more = true; more;) {
    const reply = await ask("events", { well, after: next });
    added = added.concat(reply.events);
    ({ next, more, revision } = reply);
  }
  return { added, next, revision };
}

/** Only one call may run at a time. */
export async function fetchEvents() {
  const { added, next, revision } = await fetchEventsAfter(after);
  const marks = added.some(isMarkEvent) ? (await ask("marks")).marks : state.marks;
  after = next;
  const events = state.events.concat(added.filter((event) => !isMarkEvent(event)));
  if (added.length > 0) set({ marks, events: events.sort((a, b) => a.elapsed_s - b.elapsed_s) });
  update({ historyRevision: revision });
}

/** @param {TimedEvent | Mark} entry */
function createRow(entry) {
  const { text, elapsed_s, time_ns } = entry;
  const isMark = "id" in entry;
  const className = isMark ? "mark" : BAD_KINDS.includes(entry.kind) ? "bad" : "quiet";
  return html(
    "li",
    {},
    html(
      "button",
      { className: "seek", value: String(elapsed_s), title: clock(time_ns) },
      html("span", { className: "quiet" }, duration(elapsed_s)),
      html("span", { className }, isMark || entry.kind === "mark-edited" ? text : reword(text)),
    ),
    isMark ? html("button", { className: "control edit", value: entry.id, ariaLabel: `Edit ${text}` }, "Edit…") : "",
  );
}

function list() {
  const events = [...state.marks, ...(onlyMarks.checked ? [] : state.events)].sort((a, b) => a.elapsed_s - b.elapsed_s);
  const rows = events.slice(-MOST_LISTED).reverse().map(createRow);
  const left = events.length - rows.length;
  if (left > 0) rows.push(html("li", { className: "quiet" }, `${left} earlier ones are in the recording.`));
  show(byId("events"), rows.length > 0 ? rows : [html("li", { className: "quiet" }, "None yet.")]);
}

export function startEvents() {
  onlyMarks.onchange = list;
  byId("events").onclick = ({ target }) => {
    const button = target instanceof Element ? target.closest("button") : null;
    const mark = state.marks.find(({ id }) => id === button?.value);
    if (mark) editMark(mark);
    else if (button) seek(Number(button.value));
  };
  on(["events"], list);
  on(["epoch"], () => (after = 0));
}
