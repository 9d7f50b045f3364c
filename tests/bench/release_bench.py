"""Measures this build beside version 0.2.0, in one run, with each instruction set that the processor has."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import daemon_bench
import eitlab_bench
import plate_bench
import reanalysis_bench

RELEASE_COMMIT = "33d01d0"
ROOT = Path(__file__).resolve().parents[2]
TRAINING_STEP_COUNT = 14_000  # The default.
TIMED_STEP_COUNTS = (20, 120)
DAEMON_S = 60


def build_release(build: Path) -> Path:
    """With the libraries of `build`. Returns the directory of its programs."""
    source = build / "release"
    if not (source / "build/build.ninja").exists():
        source.mkdir(exist_ok=True)
        archive = subprocess.check_output(["git", "archive", RELEASE_COMMIT], cwd=ROOT)
        subprocess.run(["tar", "--extract"], input=archive, cwd=source, check=True)
        (source / "node_modules").symlink_to(ROOT / "node_modules")
        options = ["--toolchain", "cmake/Toolchain.cmake", f"-DEITD_ENV={sys.prefix}", "-DCMAKE_UNITY_BUILD=ON"]
        subprocess.run(["cmake", "-B", "build", "-G", "Ninja", *options], cwd=source, stdout=sys.stderr, check=True)
    command = ["cmake", "--build", "build", "--parallel", str(os.cpu_count()), "--target", "eitd", "eitlab"]
    subprocess.run(command, cwd=source, stdout=sys.stderr, check=True)
    return source / "build/bin"


def list_instruction_sets(build: Path) -> dict[str, dict[str, str]]:
    """The environment variables that select each."""
    if "avx512f" not in Path("/proc/cpuinfo").read_text():
        return {"native": {}}
    avx2 = {"ATEN_CPU_CAPABILITY": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}
    return {"AVX-512": {}, "AVX2": avx2 | {"LD_PRELOAD": str(build / "tests/bench/libavx2_only.so")}}


def measure_offline(programs: Path, _build: Path) -> str:
    cold_s, warm_s, _ = eitlab_bench.measure(programs / "eitlab", eitlab_bench.Case("default", frames=1000))
    return f"{cold_s:.2f} s; {1e3 * warm_s:.2f} ms"


def measure_daemon(programs: Path, build: Path, case: daemon_bench.Case) -> str:
    """Each version's daemon reads this build's emulator."""
    with tempfile.TemporaryDirectory(dir=build) as directory:
        (Path(directory) / "eitd").symlink_to(programs / "eitd")
        (Path(directory) / "eitlab").symlink_to(build / "bin/eitlab")
        result = daemon_bench.measure(Path(directory), case)
    return f"{result.imaged_share:.2%}; {result.latency_p99_ms:.1f} ms"


def measure_training(programs: Path, _build: Path) -> str:
    """Extrapolates from two short runs, as every step costs the same."""
    durations_s = []
    with tempfile.TemporaryDirectory() as directory:
        for count in TIMED_STEP_COUNTS:
            command = [programs / "eitlab", "fmt", "train", "--steps", count, "--output", f"{directory}/{count}.model"]
            output = subprocess.check_output([str(word) for word in command], stderr=subprocess.DEVNULL, text=True)
            durations_s.append(float(re.findall(r"after ([\d.]+) s", output)[0]))
    step_s = (durations_s[1] - durations_s[0]) / (TIMED_STEP_COUNTS[1] - TIMED_STEP_COUNTS[0])
    return f"{(durations_s[0] + TRAINING_STEP_COUNT * step_s) / 60:.1f} min"


def measure_plate(_programs: Path, build: Path) -> str:
    one, many = (plate_bench.measure_plate(build / "bin", count, 10, 30) for count in (1, 24))
    return f"{many.imaged_share:.2%}; {many.latency_p99_ms:.1f} ms; {(many.rss_mb - one.rss_mb) / 23:.0f} MB"


def measure_reanalysis(_programs: Path, build: Path) -> str:
    return f"{reanalysis_bench.measure_reanalysis(build / 'bin', 600, ['live'])[0].study_s:.0f} s"


# The description, the measurement, and whether the release can run it.
ROWS: dict[str, tuple[str, Callable[[Path, Path], str], bool]] = {
    "offline": ("Cold image set; warm frame set", measure_offline, True),
    "frequencies": (
        "16 frequencies at 100/s: imaged; p99",
        lambda programs, build: measure_daemon(programs, build, daemon_bench.Case(seconds=DAEMON_S, frequencies=16)),
        True,
    ),
    "electrodes": (
        "32 electrodes at 100/s: imaged; p99",
        lambda programs, build: measure_daemon(programs, build, daemon_bench.Case(seconds=DAEMON_S, electrodes=32)),
        True,
    ),
    "plate": ("24 wells at 10/s: imaged; p99; each further well", measure_plate, False),
    "reanalysis": ("Re-analysis of 8 wells of 72 h", measure_reanalysis, False),
    "training": ("Training MAP-REDN", measure_training, True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("rows", nargs="*", choices=ROWS)
    parser.add_argument("--release", type=Path, help="the directory of that version's programs, if they are built")
    options = parser.parse_args()
    build = options.build.resolve()
    release = options.release or build_release(build)
    print("| | Instructions | Now | 0.2.0 |\n|---|---|---|---|")
    for description, measure, is_released in (ROWS[name] for name in options.rows or ROWS):
        for name, variables in list_instruction_sets(build).items():
            with patch.dict(os.environ, variables):
                now, before = measure(build / "bin", build), measure(release, build) if is_released else ""
            print(f"| {description} | {name} | {now} | {before} |", flush=True)


if __name__ == "__main__":
    main()
