"""Measures the daemon from port to subscriber, against the emulator, and prints a row of a Markdown table.

As a module: print(HEADER), and then measure(bin_dir, Case(...)).row() for each case.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from rig import PATIENCE_S, Json, Rig

HEADER = (
    "| Case | Frame sets | Imaged | Latency p50, ms | p99, ms | Iterations | RSS early, MB | late, MB | CPU "
    "| Emulator's CPU |\n|---|---|---|---|---|---|---|---|---|---|"
)


@dataclass(frozen=True)
class Case:
    seconds: float = 10
    rate: float = 100
    frequencies: int = 4
    electrodes: int = 16
    grid: int = 64
    tcp: bool = False
    once_a_minute: bool = False  # In time-lapse.
    baseline_frames: int = 20
    replay: Path | None = None
    frequencies_hz: tuple[float, ...] = ()  # In place of `frequencies`, as a replay needs.
    sensor: Json = field(default_factory=dict)  # In place of a disc with `electrodes`.


@dataclass(frozen=True)
class Result:
    """From the baseline on. Latency runs from a frame set's last byte to the subscriber's receipt of its images."""

    case: str
    frame_sets: int
    imaged_share: float
    latency_p50_ms: float
    latency_p99_ms: float
    mean_iterations: float
    rss_early_mb: float  # A tenth of the way in.
    rss_late_mb: float
    cpu_share: float  # Of one core.
    emulator_cpu_share: float

    def row(self) -> str:
        return (
            f"| {self.case} | {self.frame_sets} | {self.imaged_share:.2%} | {self.latency_p50_ms:.1f} "
            f"| {self.latency_p99_ms:.1f} | {self.mean_iterations:.1f} | {self.rss_early_mb:.0f} "
            f"| {self.rss_late_mb:.0f} | {self.cpu_share:.1%} | {self.emulator_cpu_share:.1%} |"
        )


def read_sensor(settings_file: str | Path) -> Json:
    """The `sensor` of a settings file, for Case.sensor."""
    text = re.sub(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', r"\1", Path(settings_file).read_text(), flags=re.DOTALL)
    return dict(json.loads(text)["sensor"])


def start(rig: Rig, case: Case) -> str:
    """Returns the case's name."""
    disc = {"electrodes": case.electrodes, "electrode_width_mm": 24 / case.electrodes}
    sensor = rig.settings["sensor"] = case.sensor or rig.settings["sensor"] | disc
    frequencies_hz = list(case.frequencies_hz or np.geomspace(10e3, 80e3, case.frequencies).round())
    rig.settings["source"] |= {"frequencies_hz": frequencies_hz, "frame_rate": case.rate}
    rig.settings["imaging"] |= {"grid": case.grid, "baseline_frames": case.baseline_frames}
    replay: list[str | Path] = ["--replay", case.replay] if case.replay else []
    if case.once_a_minute:
        rig.settings["source"]["time_lapse"] = {"interval_s": 60}
    rig.start_emulator(*replay, pty=not case.tcp)
    rig.subscribe("image")
    rig.start_daemon()
    return (
        f"{'replay' if case.replay else sensor.get('shape', 'disc')}, {sensor['electrodes']} electrodes, "
        f"L = {len(frequencies_hz)}, {case.grid} px, {case.rate:.3g}/s{' once a minute' * case.once_a_minute}, "
        f"{'TCP' if case.tcp else 'serial'}"
    )


def measure(bin_dir: Path, case: Case) -> Result:
    """Runs from the first image to the first one that comes at least `case.seconds` later."""
    with tempfile.TemporaryDirectory() as folder, Rig(bin_dir, Path(folder)) as rig:
        name = start(rig, case)
        latencies_ms: list[float] = []
        iterations: list[int] = []
        began = rss_early_mb = 0.0
        for image in rig.messages(case.seconds + case.baseline_frames / case.rate + 3 * PATIENCE_S):
            latencies_ms.append((image.received_ns - image.header["acquired_ns"]) / 1e6)
            iterations.append(image.header["iterations"])
            if not began:
                began, cpu_s, emulator_cpu_s = time.monotonic(), rig.daemon.cpu_s(), rig.emulator.cpu_s()
            elapsed = time.monotonic() - began
            if not rss_early_mb and elapsed >= case.seconds / 10:
                rss_early_mb = rig.daemon.rss_mb()
            if elapsed >= case.seconds:
                break
        frame_sets = image.header["frame"] + 1 - case.baseline_frames
        return Result(
            case=name,
            frame_sets=frame_sets,
            imaged_share=len(iterations) / frame_sets,
            latency_p50_ms=float(np.percentile(latencies_ms, 50)),
            latency_p99_ms=float(np.percentile(latencies_ms, 99)),
            mean_iterations=float(np.mean(iterations)),
            rss_early_mb=rss_early_mb,
            rss_late_mb=rig.daemon.rss_mb(),
            cpu_share=(rig.daemon.cpu_s() - cpu_s) / elapsed,
            emulator_cpu_share=(rig.emulator.cpu_s() - emulator_cpu_s) / elapsed,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin-dir", type=Path, default=Path("build/bin"))
    parser.add_argument("--seconds", type=float, default=Case.seconds)
    parser.add_argument("--rate", type=float, default=Case.rate, help="frame sets per second")
    parser.add_argument("--frequencies", type=int, default=Case.frequencies, help="how many, from 10 to 80 kHz")
    parser.add_argument("--frequencies-hz", type=float, nargs="+", default=[], help="these, as a replay needs")
    parser.add_argument("--electrodes", type=int, default=Case.electrodes)
    parser.add_argument("--grid", type=int, default=Case.grid)
    parser.add_argument("--sensor", type=read_sensor, default={}, metavar="SETTINGS", help="take this file's sensor")
    parser.add_argument("--tcp", action="store_true", help="in place of a pseudo-terminal and libserialport")
    parser.add_argument("--replay", type=Path, help="a recording, in place of the simulated culture")
    parser.add_argument("--once-a-minute", action="store_true")
    options = vars(parser.parse_args())
    bin_dir = options.pop("bin_dir")
    case = Case(**options)
    print(HEADER, measure(bin_dir, case).row(), sep="\n")


if __name__ == "__main__":
    main()
