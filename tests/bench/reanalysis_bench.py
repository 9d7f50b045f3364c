"""Times the re-analysis of an emulated plate of 8 wells. Usage: reanalysis_bench.py BUILD_DIR [SWEEPS]"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from rig import WELL_SENSOR, Rig

SWEEPS_PER_S = 10
STUDY_FRAME_COUNT = 8 * 72 * 60


@dataclass(frozen=True)
class Result:
    method: str
    frame_count: int
    elapsed_s: float
    cpu_s: float

    @property
    def study_s(self) -> float:
        """The time for 72 h at one frame set a minute. From a shorter recording it is an upper bound."""
        return self.elapsed_s * STUDY_FRAME_COUNT / self.frame_count


def record_plate(rig: Rig, sweep_count: int) -> tuple[str, int]:
    """Returns the plate's directory, and the frame sets of all its wells."""
    rig.settings["source"]["frame_rate"] = SWEEPS_PER_S
    rig.settings["imaging"]["method"] = "linear"
    rig.settings["sensor"] = WELL_SENSOR
    rig.settings["wells"] = [{"name": f"A{k + 1}", "first_channel": 1 + 16 * k, "dose": k} for k in range(8)]
    duration_s = sweep_count / SWEEPS_PER_S
    emulator = rig.start_emulator("--duration-s", str(duration_s))
    rig.start_daemon()
    emulator.wait_for("Seeded at")
    time.sleep(duration_s)
    rig.done("finish")
    rig.subscribe("status")
    status = rig.status(lambda header: header["state"] == "finished")
    rig.daemon.stop()
    return status["experiment"]["folder"], status["recording"]["recorded"]


def measure_reanalysis(bin_directory: Path, sweep_count: int, methods: list[str]) -> list[Result]:
    results = []
    with tempfile.TemporaryDirectory() as scratch, Rig(bin_directory, Path(scratch)) as rig:
        plate, frame_count = record_plate(rig, sweep_count)
        for method in methods:
            settings = rig.folder / f"{method}.json"
            # Every image is stored, as in time-lapse.
            overrides = {"imaging": {"method": method}, "recording": {"image_interval_s": 0.001}}
            settings.write_text(json.dumps(rig.settings | overrides))
            options: list[str | Path] = ["--config", settings, "--output", rig.folder / method]
            start_s = time.monotonic()
            process = subprocess.Popen(
                [rig.bin_dir / "eitlab", "reanalyze", plate, *options], stdout=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            if status != 0:
                sys.exit(f"The re-analysis by {method} failed.")
            results.append(Result(method, frame_count, time.monotonic() - start_s, usage.ru_utime + usage.ru_stime))
    return results


def main() -> None:
    sweep_count = int(sys.argv[2]) if len(sys.argv) > 2 else 72 * 60
    print("| Method | Frame sets | s | CPU ms for each | s for 72 h |\n|---|---|---|---|---|")
    for result in measure_reanalysis(Path(sys.argv[1]).resolve() / "bin", sweep_count, ["linear", "live"]):
        cpu_ms = 1000 * result.cpu_s / result.frame_count
        cells = (result.frame_count, f"{result.elapsed_s:.1f}", f"{cpu_ms:.1f}", f"{result.study_s:.0f}")
        print(f"| `{result.method}`", *cells, sep=" | ", end=" |\n")


if __name__ == "__main__":
    main()
