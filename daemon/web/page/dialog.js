// The page's modal forms. Each names the experiment that it was opened for, and acts on no other.

import { ask, Refusal } from "./api.js";
import { attempt, byId, clear, find, toast } from "./dom.js";
import { getShownExperiment, set } from "./state.js";
import { reword } from "./wording.js";

/** @typedef {(values: Record<string, string>, experiment: ExperimentLabel, closed: AbortSignal) => Promise<string | null>} Action */

/** Sends a request that changes something, and returns the daemon's text. @param {string} command @param {object} keys */
export async function sendCommand(command, keys) {
  const { text } = await ask(command, keys);
  set({ commandTime: Date.now() });
  return reword(text);
}

/**
 * @param {string} name
 * @param {Action} action Returns what to tell the user; or null, which leaves the dialog open.
 * @returns {(experiment?: ExperimentLabel) => void} Opens it.
 */
export function createDialog(name, action) {
  const box = find(`#${name}-dialog`, HTMLDialogElement);
  const form = find("form", HTMLFormElement, box);
  let closing = new AbortController();
  let subject = getShownExperiment();
  box.onclose = () => void (box.open || closing.abort());
  form.querySelector(".cancel")?.addEventListener("click", () => box.close());
  form.onsubmit = (event) => {
    event.preventDefault();
    const values = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form, event.submitter)));
    attempt(form, async () => {
      const text = await action(values, subject, closing.signal);
      if (text === null) return;
      toast(text);
      box.close();
    });
  };
  return (experiment = getShownExperiment()) => {
    if (box.open) return;
    closing = new AbortController();
    subject = experiment;
    for (const element of box.querySelectorAll(".experiment")) element.textContent = experiment.title;
    clear(form);
    box.showModal();
  };
}

/**
 * A dialog that offers its `force` checkbox only once the daemon has said why it refuses.
 * @param {string} name
 * @param {string} forceId The id of the checkbox's label.
 * @param {Action} action
 * @returns {() => void} Opens it.
 */
export function createGuardedDialog(name, forceId, action) {
  const open = createDialog(name, (...parameters) =>
    action(...parameters).catch((error) => {
      if (error instanceof Refusal && error.message.includes("--force")) byId(forceId).hidden = false;
      throw error;
    }),
  );
  return () => {
    byId(forceId).hidden = true;
    open();
  };
}
