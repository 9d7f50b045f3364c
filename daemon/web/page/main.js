// Starts the panels, and follows the daemon's status.

import { ask, EARLIER_EXPERIMENT, explain, Refusal, repeat, send } from "./api.js";
import { startBaselineWarning } from "./baseline_warning.js";
import { startCommands } from "./commands.js";
import { fetchEvents, startEvents } from "./events.js";
import { startExperiments } from "./experiments.js";
import { startExports } from "./exports.js";
import { startGlance } from "./glance.js";
import { startImages } from "./images.js";
import { startMarks } from "./marks.js";
import { startPlate } from "./plate.js";
import { fetchRegions, startRegions } from "./regions.js";
import { startSpectrum } from "./spectrum.js";
import { blank, on, set, state, update } from "./state.js";
import { startStatus } from "./status.js";
import { startTheme } from "./theme.js";
import { startTimeline } from "./timeline.js";
import { startTrends } from "./trends.js";
import { startZoom } from "./zoom.js";

const UNAUTHORIZED = 401;

let hasStartedPanels = false;

/** @param {Status} status */
const isPlate = (status) => status.wells.length > 0;

function startWellPanels() {
  startImages();
  startTimeline();
  startRegions();
  startSpectrum();
  startZoom();
  startTrends();
  startGlance();
  startEvents();
}

async function follow() {
  try {
    /** @type {Status} */
    const status = await ask("status");
    const statusTime = Date.now();
    const old = state.status;
    if (!hasStartedPanels) {
      hasStartedPanels = true;
      document.body.classList.toggle("plate", isPlate(status));
      (isPlate(status) ? startPlate : startWellPanels)();
    }
    if (old && isPlate(old) !== isPlate(status)) location.reload();
    if (state.offline || status.run !== old?.run || state.setup?.frequencies_hz.length === 0) {
      const { control, reason } = await (await send("access")).json();
      const setup = await ask("settings");
      set({ control, stranger: reason });
      update({ setup });
    }
    const same = status.experiment.folder === old?.experiment.folder;
    set({ status, statusTime, offline: "", ...(same ? {} : { ...blank(), epoch: state.epoch + 1 }) });
    if (isPlate(status) || status.well) update({ plateMap: (await ask("plate")).wells });
    if (isPlate(status)) return EARLIER_EXPERIMENT ? 10000 : 1000;
    await fetchEvents();
    await fetchRegions();
  } catch (error) {
    set({ offline: explain(error) });
    if (error instanceof Refusal && error.status === UNAUTHORIZED) askForToken();
    else console.warn(error);
  }
  return 1000;
}

document.body.classList.toggle("earlier", EARLIER_EXPERIMENT !== undefined);
on(["commandTime"], repeat(follow));
const askForToken = startCommands();
startTheme();
startMarks();
startExports();
startExperiments();
startBaselineWarning();
startStatus();
