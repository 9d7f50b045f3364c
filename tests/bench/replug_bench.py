"""Prints how long images take to come back after a replug, as a Markdown table."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from rig import Rig

HEADER = "| Case | Replugs | Median, s | Worst, s | CPU while unplugged |\n|---|---|---|---|---|"
CASES = {
    "Sciospec, serial": ("sciospec", "unplug", True),
    "Sciospec, serial, under a new name": ("sciospec", "rename", True),
    "Sciospec, TCP": ("sciospec", "unplug", False),
    "Sciospec, TCP, fallen silent": ("sciospec", "silence", False),
    "Spectra, serial": ("spectra", "unplug", True),
}
REPLUGS = 6


def measure(bin_dir: Path, case: str) -> str:
    driver, glitch, pty = CASES[case]
    with tempfile.TemporaryDirectory() as folder, Rig(bin_dir, Path(folder)) as rig:
        if driver == "spectra":
            rig.settings["source"] = {"driver": driver, "port": "none"}
        rig.settings["imaging"]["baseline_frames"] = 2
        gap = 20 if driver == "spectra" else 200 if glitch == "silence" else 60
        # Outages of different lengths end at different moments between two retries.
        lengths_s = [4 + 2.1 * k / REPLUGS if glitch == "silence" else 1 + 0.5 * k / REPLUGS for k in range(REPLUGS)]
        outages = (f"--glitch={glitch}:{gap * (k + 2)}:{seconds}" for k, seconds in enumerate(lengths_s))
        rig.start_emulator("--scene", "empty", *outages, pty=pty)
        rig.subscribe("image", "event")
        rig.start_daemon()
        delays, cpu_s, away_s = [], 0.0, 0.0
        for k in range(REPLUGS):
            rig.until("event", lambda header: header["kind"] == "disconnected")
            cpu_s, away_s = cpu_s - rig.daemon.cpu_s(), away_s - time.time()
            rig.emulator.wait_for(rf"(?s)(.*?The link is back){{{k + 1}}}")
            back_s = time.time()
            cpu_s, away_s = cpu_s + rig.daemon.cpu_s(), away_s + back_s
            while (image := rig.until("image")[-1]).header["acquired_ns"] / 1e9 < back_s:
                pass
            delays.append(image.received_ns / 1e9 - back_s)
    return f"| {case} | {REPLUGS} | {sorted(delays)[REPLUGS // 2]:.2f} | {max(delays):.2f} | {cpu_s / away_s:.1%} |"


def main(bin_dir: Path) -> None:
    print(HEADER)
    for case in CASES:
        print(measure(bin_dir, case), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    main(parser.parse_args().build / "bin")
