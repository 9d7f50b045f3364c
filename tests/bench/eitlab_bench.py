"""Times whole `eitlab reconstruct` processes on recordings made here in closed form: point electrodes, one spot."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

HEADER = "| `eitlab` | Frame sets | Cold image set, s | Warm frame set, ms | Peak memory, MB |\n|---|---|---|---|---|"


@dataclass(frozen=True)
class Case:
    name: str
    frames: int = 200
    frequencies: int = 4
    electrodes: int = 16
    grid: int = 64


def write_frames(folder: Path, case: Case, strengths: list[float]) -> Path:
    folder.mkdir()
    count = case.electrodes
    places = np.exp(2j * np.pi * np.arange(count) / count)
    empty = -np.log(np.abs(places[:, None] - places) + 0.01 * np.eye(count))
    field = 1 / (0.25 + 0.45j - places)
    spot = (field[:, None] * field.conj()).real
    random = np.random.default_rng(len(strengths))
    for number, strength in enumerate(strengths, 1):
        rows = ["11", "2", "frame", "2027.01.01. 12:00:00", "1e4", "8e4", "1", str(case.frequencies), "1e-4", "20", "0"]
        green = empty + np.linspace(strength, strength / 2, case.frequencies)[:, None, None] * spot
        volts = green - np.roll(green, -1, axis=1) + random.normal(0, 10 / count**2 * 1e-3, green.shape)
        for drive in range(count):
            rows.append(f"{drive + 1} {(drive + 1) % count + 1}")
            rows += ["\t".join(f"{value / 10:.7E}\t0.0" for value in line) for line in volts[:, drive]]
        (folder / f"frame_{number:05}.eit").write_text("\n".join(rows) + "\n")
    return folder


def timed(command: list[str | Path]) -> tuple[float, float]:
    """Seconds, and the peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise subprocess.CalledProcessError(status, command)
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def measure(eitlab: Path, case: Case) -> tuple[float, float, str]:
    """The seconds for a cold image set and for each further frame set, medians of three runs, and the table's row."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sensor = {"diameter_mm": 15, "electrodes": case.electrodes, "electrode_width_mm": 0.3}
        (folder / "settings.json").write_text(json.dumps({"sensor": sensor, "imaging": {"grid": case.grid}}))
        options: list[str | Path] = ["--config", folder / "settings.json", "--output", folder / "out.h5"]
        options += ["--reference", write_frames(folder / "empty", case, [0] * 8)]
        growth = np.linspace(0.01, 0.02, case.frames).tolist()
        one, many = (
            np.median([timed([eitlab, "reconstruct", frames, *options]) for _ in range(3)], axis=0)
            for frames in (write_frames(folder / "one", case, growth[:1]), write_frames(folder / "all", case, growth))
        )
    warm = (many[0] - one[0]) / (case.frames - 1)
    return one[0], warm, f"| {case.name} | {case.frames} | {one[0]:.2f} | {1e3 * warm:.2f} | {many[1]:.0f} |"
