// Requests to the daemon.

import { reword } from "./wording.js";

const TOKEN_KEY = "eitd-token";
const TIMEOUT_MS = 15000;
/** These are about the shown well. */
const WELL_COMMANDS = [
  "status",
  "settings",
  "trends",
  "events",
  "marks",
  "verdicts",
  "regions",
  "set-regions",
  "spheroids",
];

const query = new URLSearchParams(location.search);
/** The id of the earlier experiment that the page shows; undefined for the latest. */
export const EARLIER_EXPERIMENT = query.get("experiment") || undefined;
export const WELL_NAME = query.get("well") || undefined;

/** A link to the view of a well, or of a whole experiment. @param {string} [experiment] An earlier one. @param {string} [well] */
export function makeViewUrl(experiment, well) {
  return `./?${new URLSearchParams({ ...(experiment && { experiment }), ...(well && { well }) })}`;
}

/** The daemon answered, and said no. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** It is kept for this tab only, and unlike a cookie goes only with the page's own requests. @param {string} token */
export function useToken(token) {
  sessionStorage.setItem(TOKEN_KEY, token);
}

/**
 * @param {string} path
 * @param {object} [body] Makes it a POST.
 * @param {AbortSignal} signal
 */
export async function send(path, body, signal = AbortSignal.timeout(TIMEOUT_MS)) {
  const headers = new Headers({ "Content-Type": "application/json" });
  const token = sessionStorage.getItem(TOKEN_KEY);
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const response = await fetch(path, { method: body ? "POST" : "GET", body: JSON.stringify(body), headers, signal });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw new Refusal(error, response.status);
}

/** @param {string} command @param {object} [keys] @returns {Promise<any>} */
export async function ask(command, keys) {
  const well = WELL_COMMANDS.includes(command) ? WELL_NAME : undefined;
  return (await send("api", { command, experiment: EARLIER_EXPERIMENT, well, ...keys })).json();
}

/** The latest image set, or the stored one nearest to a time. @param {number} [elapsed_s] @returns {Promise<ImageSet>} */
export async function askImage(elapsed_s, well = WELL_NAME) {
  const response = await send("api", { command: "image", experiment: EARLIER_EXPERIMENT, well, elapsed_s });
  const bytes = new Uint8Array(await response.arrayBuffer());
  const end = bytes.indexOf("\n".charCodeAt(0));
  const header = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  return { ...header, array: new Float32Array(bytes.buffer.slice(end + 1)) };
}

/** @param {unknown} error */
export function explain(error) {
  return error instanceof Refusal ? reword(error.message) : "The daemon does not answer. Is it running?";
}

/**
 * Repeats a task while the page is in sight, never two at once. The task returns how many milliseconds to rest.
 * @param {() => Promise<number>} task
 * @returns {() => void} Runs it again as soon as it can.
 */
export function repeat(task) {
  let running = false;
  let again = false;
  let timer = 0;
  async function run() {
    clearTimeout(timer);
    again = running;
    if (running || document.hidden) return;
    running = true;
    // A failed request is tried again. It is the status that tells the user.
    const rest = await task().catch((error) => {
      console.warn(error);
      return 2000;
    });
    running = false;
    timer = setTimeout(run, again ? 0 : rest);
  }
  document.addEventListener("visibilitychange", run);
  timer = setTimeout(run);
  return run;
}
