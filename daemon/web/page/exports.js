// Downloads an export of the shown experiment, or of an earlier one.

import { send, WELL_NAME } from "./api.js";
import { createDialog } from "./dialog.js";
import { byId, html } from "./dom.js";
import { getShownExperiment, state } from "./state.js";

/** @type {Record<string, string>} */
const EXTENSIONS = { trends: "csv", spheroids: "spheroids.csv", events: "events.csv", tiff: "tif", report: "html" };

let well = WELL_NAME;

/**
 * Returns what to tell the user.
 * @param {string} kind @param {object} keys @param {string} name Of the file. @param {AbortSignal} signal
 */
export async function downloadExport(kind, keys, name, signal) {
  const file = await (await send(`export/${kind}`, keys, signal)).blob();
  const link = html("a", { href: URL.createObjectURL(file), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  return `Downloaded ${name}.`;
}

const openDialog = createDialog("export", ({ kind, latest }, { id }, closed) => {
  const latest_regions = Boolean(latest) && !byId("export-latest").hidden;
  const name = `${id}${well ? `-${well}` : ""}.${EXTENSIONS[kind]}`;
  return downloadExport(kind, { experiment: id, well, latest_regions }, name, closed);
});

/**
 * @param {ExperimentLabel} experiment
 * @param {string | undefined} wellName
 * @param {{hasSpheroids: boolean, hasRegionChanges: boolean, isPlate: boolean}} contents
 */
export function openExportDialog(experiment, wellName, { hasSpheroids, hasRegionChanges, isPlate }) {
  well = wellName;
  byId("export-spheroids").hidden = !hasSpheroids;
  byId("export-latest").hidden = !hasRegionChanges;
  byId("export-tiff").hidden = isPlate;
  openDialog(experiment);
}

export function startExports() {
  byId("export").onclick = () =>
    openExportDialog(getShownExperiment(), WELL_NAME, {
      hasSpheroids: Boolean(state.setup?.measures_spheroids),
      hasRegionChanges: state.events.some(({ kind }) => kind === "regions"),
      isPlate: Boolean(state.status?.wells.length),
    });
}
