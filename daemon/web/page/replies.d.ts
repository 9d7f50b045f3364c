// The parts of the daemon's replies that the page uses. See docs/requests.md.

interface Status {
  run: string;
  well: string;
  wells: Status[];
  baseline: string;
  state: string;
  reason: string;
  paused: boolean;
  elapsed_s: number;
  frame_rate: number;
  latency_ms: { p50: number; p99: number };
  method: string;
  device: string;
  instrument: string;
  bad_electrodes: number[];
  electrode_faults: string[];
  untrusted_frequencies_hz: number[];
  counters: { acquired: number; imaged: number };
  experiment: { name: string; notes: string; folder: string; started_ns: number };
  recording: { problem: string; free_bytes: number; lasts_s: number };
  alarms: { name: string; text: string }[];
  misfit: number | null;
  reliable: boolean;
  model_progress: number;
}

interface WellTreatment {
  name: string;
  treatment: string;
  dose: number | null;
  dose_unit: string;
  exclude_reason: string;
}

type ResponseKey = "ic50" | "gr50" | "z_prime";

/** Of `eitlab dose-response --json`. */
type TreatmentResponse = {
  treatment: string;
  dose_unit: string;
  doses: { dose: number; response: number | null }[];
} & Record<ResponseKey | "ic50_low" | "ic50_high" | "hill" | "bottom" | "half_effect_time_s", number | null> &
  Record<`${ResponseKey | "half_effect_time"}_statement`, string | null>;

interface Setup {
  sensor: { diameter_mm: number; electrodes: { number: number; x_mm: number; y_mm: number }[] };
  grid: number;
  frequencies_hz: number[];
  mode: string;
  part: string;
  reference_hz: number | null;
  cell_signs: number[];
  cell_frequency_hz: number;
  measures_spheroids: boolean;
}

interface ImageSet {
  elapsed_s: number;
  acquired_ns: number;
  shape: number[];
  frequencies_hz: number[];
  bad_electrodes: number[];
  untrusted_frequencies_hz: number[];
  reliable: boolean;
  array: Float32Array;
}

type ObjectKind = "spheroid" | "irregular" | "bubble";

interface Spheroid {
  id: number;
  kind: ObjectKind;
  x_mm: number;
  y_mm: number;
  diameter_mm: number | null;
  diameter_sd_mm: number | null;
}

interface Region {
  name: string;
  x_mm: number;
  y_mm: number;
  radius_mm: number;
}

interface TimedEvent {
  kind: string;
  text: string;
  elapsed_s: number;
  time_ns: number;
}

type Mark = Omit<TimedEvent, "kind"> & { id: string };

interface Verdict {
  kind: string;
  headline: string;
  detail: string;
  region: string;
  spheroid: Spheroid | null;
}

interface Verdicts {
  from_s: number;
  elapsed_s: number | null;
  verdicts: Verdict[];
}

interface ExperimentSummary {
  id: string;
  name: string;
  notes: string;
  started_ns: number;
  duration_s: number;
  bytes: number;
  wells: string[];
  problem: string;
  current: boolean;
}

/** How the page names an experiment to the daemon, and to the user. */
interface ExperimentLabel {
  id: string | undefined;
  title: string;
}

type Curve = Record<"mean" | "min" | "max", (number | null)[]>;

type QuantityKey = "value" | "area_mm2" | "x_mm" | "y_mm" | "sum_mm2";

type SpheroidKey = "diameter_mm" | "diameter_sd_mm" | "volume_mm3" | "volume_sd_mm3" | "x_mm" | "y_mm";

type SpheroidTrack = { id: number; kind: ObjectKind; elapsed_s: number[] } & Record<SpheroidKey, Curve>;

interface Trends {
  first_s: number | null;
  last_s: number | null;
  names: string[];
  medium: { elapsed_s: number[]; count: number[]; value: Curve };
  regions: ({ name: string; frequencies_hz: number[]; elapsed_s: number[] } & Record<QuantityKey, Curve[]>)[];
  uniform_level: { frequencies_hz: number[]; elapsed_s: number[]; value: Curve[] }[];
  spheroids: SpheroidTrack[];
}
