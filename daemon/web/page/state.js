// What the panels share. Each changes it through `set`, and follows it through `on`.

import { formatExperimentTitle } from "./format.js";

/** What belongs to one experiment, as it is before anything is known. */
export function blank() {
  return {
    /** @type {ImageSet | null} */ image: null,
    /** Those of `image`. @type {Spheroid[]} */ spheroids: [],
    /** The time whose images are asked for; null while live. @type {number | null} */ past_s: null,
    /** The span that the trends show; null for all. @type {[number, number] | null} */ zoom: null,
    /** In order of time. @type {TimedEvent[]} */ events: [],
    /** Those that are not withdrawn, in order of time. @type {Mark[]} */ marks: [],
    /** Rises when the daemon has added or replaced earlier points. */ historyRevision: 0,
    /** Why the cells should not go in yet; empty if they may. */ baselineWarning: "",
    /** Those of all wells, in the view of a plate. @type {string[]} */ plateWarnings: [],
    /** By `regions`. @type {number[]} */ regionIds: [],
    /** Those that users chose. @type {Region[]} */ regions: [],
    /** Those that the daemon found. @type {Region[]} */ objects: [],
    /** Of every region that has had a trend. @type {string[]} */ names: [],
    /** The circle being drawn. @type {Region | null} */ draft: null,
  };
}

export const state = {
  /** @type {Status | null} */ status: null,
  /** @type {Setup | null} */ setup: null,
  /** Why the daemon cannot be reached; empty if it can. */ offline: "",
  /** Rises when another experiment begins. */ epoch: 0,
  /** When `status` came, in Unix milliseconds. */ statusTime: 0,
  /** When this page last changed something in the daemon. */ commandTime: 0,
  /** Empty without named wells. @type {WellTreatment[]} */ plateMap: [],
  theme: "",
  control: false,
  /** Why this user may only view, unless it is for a token. */ stranger: "",
  frequency_hz: 0,
  ...blank(),
};

/** @typedef {keyof typeof state} Key */
/** @type {[Key[], () => void][]} */
const followers = [];

/** @param {Key[]} keys @param {() => void} follow Called after any of them has been set. */
export function on(keys, follow) {
  followers.push([keys, follow]);
}

/** @param {Partial<typeof state>} changes */
export function set(changes) {
  Object.assign(state, changes);
  for (const [keys, follow] of followers) if (keys.some((key) => key in changes)) follow();
}

/** As `set`, but only for the values that differ. @param {Partial<typeof state>} values */
export function update(values) {
  const differs = (/** @type {[string, unknown]} */ [key, value]) =>
    JSON.stringify(value) !== JSON.stringify(state[/** @type {Key} */ (key)]);
  set(Object.fromEntries(Object.entries(values).filter(differs)));
}

/** The sign of living cells in the images. @param {Setup | null} setup @param {number} frequency_hz */
export const getCellSign = (setup, frequency_hz) => setup?.cell_signs[setup.frequencies_hz.indexOf(frequency_hz)] ?? -1;

/** @returns {ExperimentLabel} */
export function getShownExperiment() {
  const { status } = state;
  if (!status?.experiment.folder) return { id: undefined, title: "" };
  // A well's directory is inside its experiment's.
  const id = status.experiment.folder.split("/").at(status.well ? -2 : -1);
  return { id, title: formatExperimentTitle(status.experiment) };
}

/** The name under which the daemon follows the whole sensor. */
export const WELL = "well";
