// The buttons that run the experiment, and the dialog for the token.

import { explain, send, useToken, WELL_NAME } from "./api.js";
import { createDialog, createGuardedDialog, sendCommand } from "./dialog.js";
import { byId, find, toast, write } from "./dom.js";
import { getShownExperiment, on, set, state } from "./state.js";

function startElectrodeCheck() {
  const open = createDialog("check", async (_values, _experiment, closed) => {
    write("check-report", "");
    write("check-verdict", "");
    const { good, text } = await (await send("check", { well: WELL_NAME }, closed)).json();
    const plateSummary = text.match(/^\d+ of \d+ wells are ready.*/m)?.[0];
    write("check-verdict", plateSummary ?? (good ? "The sensor is ready." : "The sensor is not ready."));
    byId("check-verdict").className = good ? "good" : "bad";
    write("check-report", text);
    return null;
  });
  byId("check").onclick = () => {
    open();
    find("#check-dialog form", HTMLFormElement).requestSubmit();
  };
}

/** @returns {() => void} Asks the user for a token. */
export function startCommands() {
  byId("start").onclick = createGuardedDialog("start", "start-force", ({ experiment, notes, keep, force }, { id }) =>
    sendCommand("start", {
      experiment: id,
      name: experiment.trim(),
      notes: notes.trim() || undefined,
      keep_baseline: Boolean(keep),
      force: Boolean(force),
    }),
  );
  const openFinishDialog = createDialog("finish", (_, { id }) => sendCommand("finish", { experiment: id }));
  byId("finish").onclick = () => openFinishDialog();
  byId("pause").onclick = () =>
    sendCommand(state.status?.paused ? "resume" : "pause", { experiment: getShownExperiment().id })
      .catch(explain)
      .then(toast);
  byId("baseline").onclick = createGuardedDialog("baseline", "force", ({ force, restore }, { id }) =>
    sendCommand("baseline", {
      experiment: id,
      well: WELL_NAME,
      ...(restore ? { restore: true } : { force: Boolean(force) }),
    }),
  );
  startElectrodeCheck();

  on(["control"], () => document.body.classList.toggle("view-only", !state.control));
  on(["setup"], () => (byId("baseline").hidden = state.setup?.mode === "frequency-difference"));
  on(["status"], () => {
    write("pause", state.status?.paused ? "Resume" : "Pause");
    for (const id of ["mark", "pause", "baseline", "finish"]) {
      find(`#${id}`, HTMLButtonElement).disabled = state.status?.state === "finished";
    }
  });

  return createDialog("token", async ({ token }) => {
    useToken(token.trim());
    await send("access");
    set({ commandTime: Date.now() });
    return "";
  });
}
