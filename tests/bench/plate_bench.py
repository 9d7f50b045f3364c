"""Measures one daemon on a plate of realistic wells with spheroids, against emulators, and prints a Markdown table."""

import argparse
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from rig import WELL_SENSOR, Rig, free_port

WELLS_PER_UNIT = 8
SETTLING_S = 10
HEADER = (
    "| Wells | Frame sets/s of each | Imaged | Latency p50, ms | p99, ms | Memory, MB | CPU | Emulators' CPU |\n"
    "|---|---|---|---|---|---|---|---|"
)


@dataclass(frozen=True)
class Result:
    well_count: int
    rate: float
    imaged_share: float
    latency_p50_ms: float
    latency_p99_ms: float
    rss_mb: float
    cpu_share: float  # Of one core.
    emulator_cpu_share: float

    def format_row(self) -> str:
        return (
            f"| {self.well_count} | {self.rate:.1f} | {self.imaged_share:.1%} | {self.latency_p50_ms:.1f} "
            f"| {self.latency_p99_ms:.1f} | {self.rss_mb:.0f} | {self.cpu_share:.0%} | {self.emulator_cpu_share:.0%} |"
        )


def measure_plate(bin_directory: Path, well_count: int, rate: float, duration_s: float) -> Result:
    """Counts from SETTLING_S after every well has a spheroid. Latency is from the last byte to the subscriber."""
    with tempfile.TemporaryDirectory() as directory, Rig(bin_directory, Path(directory)) as rig:
        ports = [f"tcp://127.0.0.1:{free_port()}" for _ in range(0, well_count, WELLS_PER_UNIT)]
        rig.settings["sensor"] = WELL_SENSOR
        rig.settings["source"] |= {"port": ports[0], "frame_rate": rate}
        rig.settings["wells"] = [
            {"name": f"W{i}", "first_channel": 1 + 16 * (i % WELLS_PER_UNIT), "port": ports[i // WELLS_PER_UNIT]}
            for i in range(well_count)
        ]
        options = ["--config", str(rig.config()), "--no-rate-limit", "--duration-s", "3600"]
        emulators = [rig.start("eitlab", "emulate", "sciospec", "--listen", port, *options) for port in ports]
        rig.subscribe("spheroids")
        rig.start_daemon()

        def read_cpu_s() -> tuple[float, float]:
            return rig.daemon.cpu_s(), sum(emulator.cpu_s() for emulator in emulators)

        seeded_wells = set()
        for message in rig.messages(600):
            if message.header["spheroids"]:
                seeded_wells.add(message.header["well"])
            if len(seeded_wells) == well_count:
                break
        settled_s = time.monotonic() + SETTLING_S
        next(message for message in rig.messages() if time.monotonic() > settled_s)
        frames: dict[str, list[int]] = {}
        latencies_ms = []
        start_s, start_cpu_s = time.monotonic(), read_cpu_s()
        for message in rig.messages(duration_s + 60):
            frames.setdefault(message.header["well"], []).append(message.header["frame"])
            latencies_ms.append((message.received_ns - message.header["acquired_ns"]) / 1e6)
            if time.monotonic() - start_s > duration_s:
                break
        elapsed_s = time.monotonic() - start_s
        daemon_share, emulator_share = np.subtract(read_cpu_s(), start_cpu_s) / elapsed_s
        acquired_count = sum(numbers[-1] + 1 - numbers[0] for numbers in frames.values())
        return Result(
            well_count=well_count,
            rate=acquired_count / well_count / elapsed_s,
            imaged_share=len(latencies_ms) / acquired_count,
            latency_p50_ms=float(np.percentile(latencies_ms, 50)),
            latency_p99_ms=float(np.percentile(latencies_ms, 99)),
            rss_mb=rig.daemon.rss_mb(),
            cpu_share=daemon_share,
            emulator_cpu_share=emulator_share,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--wells", type=int, nargs="+", default=[1, 8, 24])
    parser.add_argument("--rate", type=float, default=10, help="frame sets a second of each well")
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()
    print(HEADER)
    for well_count in options.wells:
        print(measure_plate(options.build / "bin", well_count, options.rate, options.seconds).format_row(), flush=True)


if __name__ == "__main__":
    main()
