// The list of regions, and drawing or typing one.

import { ask, EARLIER_EXPERIMENT } from "./api.js";
import { getRegionColour } from "./colours.js";
import { sendCommand } from "./dialog.js";
import { attempt, byId, clear, find, html, show, tinted, toast, write } from "./dom.js";
import { number } from "./format.js";
import { EDGE, RIM } from "./overlay.js";
import { getShownExperiment, on, set, state, update } from "./state.js";

const SHORTEST_DRAG_PX = 4;
const MEASURES = /** @type {const} */ (["x_mm", "y_mm", "radius_mm"]);
const form = find("#region-form", HTMLFormElement);
const field = (/** @type {string} */ name) => find(`[name=${name}]`, HTMLInputElement, form);

/** The name of the chosen region that the form replaces; null for a new one. @type {string | null} */
let replacing = null;
/** Whether the draft is more than the form's first suggestion. */
let drawn = false;
/** The one for which the form was opened. */
let experiment = getShownExperiment();

export async function fetchRegions() {
  const { regions, ids, objects } = await ask("regions");
  update({ regions, regionIds: ids, objects });
}

function readForm() {
  const [x_mm, y_mm, radius_mm] = MEASURES.map((key) => field(key).valueAsNumber || 0);
  const name = field("region").value.trim();
  const isTaken = name !== replacing && state.regions.some((region) => region.name === name);
  field("region").setCustomValidity(isTaken ? "Another region has this name." : name ? "" : "Give the region a name.");
  set({ draft: { name, x_mm, y_mm, radius_mm: Math.max(radius_mm, 0) } });
}

/** @param {Omit<Region, "name">} circle @param {boolean} isExact Otherwise it is rounded to 0.01 mm. */
function fillForm(circle, isExact = false) {
  for (const key of MEASURES) field(key).value = String(isExact ? circle[key] : Number(circle[key].toFixed(2)));
  readForm();
}

/** @param {Region} [region] */
function edit(region) {
  replacing = region && state.regions.includes(region) ? region.name : null;
  drawn = region !== undefined;
  clear(form);
  experiment = getShownExperiment();
  write("region-experiment", experiment.title);
  let count = 1;
  while (state.regions.some(({ name }) => name === `region ${count}`)) ++count;
  field("region").value = region?.name ?? `region ${count}`;
  byId("remove-region").hidden = replacing === null;
  fillForm(region ?? { x_mm: 0, y_mm: 0, radius_mm: (state.setup?.sensor.diameter_mm ?? 0) / 8 }, replacing !== null);
}

function focusName() {
  field("region").focus();
  field("region").select();
}

function close() {
  set({ draft: null });
  byId("add-region").focus();
}

/** @param {Region[]} added In the place of the one that is being replaced. */
function save(added) {
  return attempt(form, async () => {
    await fetchRegions(); // Another page may have changed them.
    const known = state.regions.some(({ name }) => name === replacing);
    const regions = known
      ? state.regions.flatMap((region) => (region.name === replacing ? added : [region]))
      : [...state.regions, ...added];
    toast(await sendCommand("set-regions", { experiment: experiment.id, regions }));
    await fetchRegions();
    close();
  });
}

/** A drag draws a circle from its centre, or moves the draft if it starts inside. @param {PointerEvent} down */
function drag(down) {
  const tile = down.target instanceof Element ? down.target.closest(".tile") : null;
  const sensor = state.setup?.sensor;
  if (!(tile instanceof HTMLElement) || !sensor || !state.control || EARLIER_EXPERIMENT || down.button !== 0) return;
  if (down.pointerType === "touch" && !state.draft) return; // A finger scrolls, until Draw is pressed.
  const box = tile.getBoundingClientRect();
  const mmPerPx = ((EDGE / RIM) * sensor.diameter_mm) / box.width;
  const x_mm = (down.clientX - box.x - box.width / 2) * mmPerPx;
  const y_mm = (box.y + box.height / 2 - down.clientY) * mmPerPx;
  if (Math.hypot(x_mm, y_mm) > sensor.diameter_mm / 2) return;
  const old = state.draft;
  const moved = old && drawn && Math.hypot(x_mm - old.x_mm, y_mm - old.y_mm) < old.radius_mm ? old : null;
  let began = false;
  tile.setPointerCapture(down.pointerId);
  tile.onpointermove = (move) => {
    const [right, up] = [move.clientX - down.clientX, down.clientY - move.clientY];
    if (!began && Math.hypot(right, up) < SHORTEST_DRAG_PX) return;
    if (!state.draft) edit();
    began = drawn = true;
    fillForm(
      moved
        ? { ...moved, x_mm: moved.x_mm + right * mmPerPx, y_mm: moved.y_mm + up * mmPerPx }
        : { x_mm, y_mm, radius_mm: Math.hypot(right, up) * mmPerPx },
    );
  };
  tile.onlostpointercapture = () => {
    tile.onpointermove = null;
    if (began && down.pointerType !== "touch") focusName();
  };
}

function list() {
  const all = [...state.regions, ...state.objects];
  const rows = all.map((region, index) => {
    const verb = index < state.regions.length ? "Edit" : "Keep";
    return tinted(
      html(
        "li",
        {},
        html("span", { className: "swatch" }),
        html("span", { className: "name", title: region.name }, region.name),
        html("span", { className: "quiet" }, verb === "Keep" ? "found" : `radius ${number(region.radius_mm)} mm`),
        html(
          "button",
          { className: "control latest-only", value: String(index), ariaLabel: `${verb} ${region.name}` },
          `${verb}…`,
        ),
      ),
      getRegionColour(region.name),
    );
  });
  const none = html(
    "li",
    { className: "hint" },
    "None drawn, so the whole well is followed, and any object found in it.",
  );
  show(byId("regions"), rows.length > 0 ? rows : [none]);
}

export function startRegions() {
  byId("add-region").onclick = () => {
    edit();
    focusName();
  };
  byId("regions").onclick = ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    edit([...state.regions, ...state.objects][Number(target.value)]);
    focusName();
  };
  byId("images").onpointerdown = drag;
  byId("cancel-region").onclick = close;
  byId("remove-region").onclick = () => save([]);
  form.oninput = readForm;
  form.onkeydown = ({ key }) => void (key === "Escape" && close());
  form.onsubmit = (event) => {
    event.preventDefault();
    if (state.draft) save([state.draft]);
  };
  on(["regions", "regionIds", "objects", "names"], list);
  on(["draft"], () => {
    form.hidden = !state.draft;
    byId("images").classList.toggle("drawing", !form.hidden);
  });
}
