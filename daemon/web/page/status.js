// The heading, the notices and the health of the daemon.

import { EARLIER_EXPERIMENT, makeViewUrl } from "./api.js";
import { byId, find, html, show, write } from "./dom.js";
import { bytes, clock, duration, frequency, number } from "./format.js";
import { on, state } from "./state.js";
import { reword } from "./wording.js";

/** A state's words and tone. @type {Record<string, [string, string]>} */
export const STATES = {
  starting: ["Starting", "warn"],
  connecting: ["No instrument", "bad"],
  "building-model": ["Building the model", "warn"],
  baseline: ["Taking the baseline", "warn"],
  imaging: ["Imaging", "good"],
  stalled: ["No images", "bad"],
  paused: ["Paused", "warn"],
  finished: ["Finished", ""],
  waiting: ["Waiting for the source", "warn"],
  "needs-baseline": ["Needs a baseline", "bad"],
};

/** In the others, the status has only what was last measured. */
const MEASURING_STATES = ["building-model", "baseline", "imaging", "needs-baseline"];

/** The value and the tone of the gauge. @param {Status} status */
function describeFit({ model_progress, misfit, reliable }) {
  if (model_progress < 1) return [`Model ${Math.round(100 * model_progress)}% built`, "warn"];
  if (misfit === null) return ["Not checked yet", ""];
  return [`${reliable ? "Reliable" : "Unreliable"}, misfit ${number(misfit, 2)}`, reliable ? "" : "bad"];
}

/** Each a term, its value and its tone. @param {Status} status */
function gauges(status) {
  const { recording, latency_ms, counters } = status;
  const faults = status.bad_electrodes
    .map((bad, index) => `No. ${bad} is ${status.electrode_faults[index]}`)
    .join(", ");
  const untrusted = status.untrusted_frequencies_hz.map(frequency).join(", ");
  const lasts = recording.lasts_s >= 0 ? `, for ${duration(recording.lasts_s, 1)}` : "";
  const rate = status.frame_rate;
  const electrodeCount = state.setup?.sensor.electrodes.length ?? "";
  const unchecked = counters.acquired === 0 ? "Not checked yet" : "";
  const measured = [
    ["Electrodes", faults || unchecked || `All ${electrodeCount} good`, faults ? "bad" : ""],
    ["Frequencies", untrusted ? `${untrusted} not trusted` : unchecked || "All trusted", untrusted ? "bad" : ""],
    ["Fit", ...describeFit(status)],
    ["Frame rate", rate > 0 && rate < 0.5 ? `One every ${duration(1 / rate)}` : `${number(rate)} a second`, ""],
    ["Latency", `${number(latency_ms.p50, 2)} ms, p99 ${number(latency_ms.p99, 2)} ms`, ""],
  ];
  if (state.offline) return [...measured, ["Disk"]].map(([term]) => [term, "Unknown", "quiet"]);
  // Bad electrodes can be the cause of a stall.
  const isShown = (/** @type {string} */ tone) =>
    MEASURING_STATES.includes(status.state) || (status.state === "stalled" && tone === "bad");
  return [
    ...measured.map(([term, value, tone]) =>
      isShown(tone) ? [term, value, tone] : [term, "Not measured now", "quiet"],
    ),
    ["Disk", `${bytes(recording.free_bytes)} free${lasts}`, recording.problem ? "bad" : ""],
    ["Method", `${status.method} on ${status.device}`, ""],
  ];
}

/** On a plate, each once, after the wells that have raised it, unless all have. @param {Status} status */
function listAlarmTexts(status) {
  if (status.wells.length === 0) return status.alarms.map(({ text }) => text);
  const raised = status.wells.flatMap(({ well, alarms }) => alarms.map(({ text }) => ({ well, text })));
  return [...Map.groupBy(raised, ({ text }) => text)].map(([text, group]) =>
    group.length === status.wells.length
      ? text
      : `Well${group.length > 1 ? "s" : ""} ${group.map(({ well }) => well).join(", ")}: ${text}`,
  );
}

function render() {
  const { status, offline } = state;
  const [words, tone] = offline || !status ? ["Offline", "bad"] : (STATES[status.state] ?? [status.state, "warn"]);
  write("state", state.control || offline ? words : `${words}, view only`);
  byId("state").className = `pill ${tone}`;

  // An alarm often repeats the reason, or the disk's problem.
  const alarms = status ? listAlarmTexts(status) : [];
  const unsaid = (text = "") => (alarms.some((alarm) => alarm.includes(text)) ? "" : text);
  const notices = offline
    ? [[offline, "bad"]]
    : [
        [unsaid(status?.reason), tone === "good" ? "warn" : tone],
        [unsaid(status?.recording.problem), "bad"],
        ...alarms.map((text) => [text, "bad"]),
        [state.baselineWarning && `Do not seed yet. ${state.baselineWarning}`, "bad"],
        [state.stranger, "warn"],
      ];
  show(
    byId("notices"),
    notices.filter(([text]) => text).map(([text, kind]) => html("p", { className: `notice ${kind}` }, reword(text))),
  );
  if (!status) return;

  const { name, notes, started_ns } = status.experiment;
  document.title = `${alarms.length > 0 || tone === "bad" ? "⚠ " : ""}${name || "Unnamed experiment"} · eitd`;
  write("experiment", `${name || "Unnamed experiment"}${status.well && `, well ${status.well}`}`);
  Object.assign(find("#plate-link", HTMLAnchorElement), {
    hidden: !status.well,
    href: makeViewUrl(EARLIER_EXPERIMENT),
  });
  const elapsed = duration(status.elapsed_s);
  const period = status.state === "finished" ? `Ran for ${elapsed} from` : `${elapsed} since`;
  write("elapsed", started_ns > 0 ? `${period} ${clock(started_ns)}` : "");
  show(
    byId("health"),
    [...(EARLIER_EXPERIMENT ? [] : gauges(status)), ...(notes ? [["Notes", notes, ""]] : [])].map(
      ([term, value, className]) => html("div", {}, html("dt", {}, term), html("dd", { className }, value)),
    ),
  );
}

export function startStatus() {
  on(["status", "offline", "control", "baselineWarning"], render);
}
