"""How far `eitlab reconstruct --frames` is from a whole run. Prints the figures of docs/offline.md."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tools" / "eitlab"))

from lab_recording import write_recording
from lab_support import SPOT, Lab, potentials


def growth(file: Path, frames: int) -> Path:
    """Two objects at four frequencies, one growing and one fading, with noise 70 dB below the voltages."""
    empty = potentials()
    first, second = potentials(SPOT) - empty, potentials(-0.4 - 0.2j) - empty
    age = np.linspace(0, 1, frames)[:, None, None, None]
    volts = empty + np.linspace(1, 0.4, 4)[:, None, None] * (2 * age * first + (1.5 - age) * second)
    volts += np.random.default_rng(1).normal(0, 10**-3.5 * np.median(np.abs(empty)), volts.shape)
    return write_recording(file, volts, range(frames), {0: np.array([empty] * 4)})


def compare(lab: Lab, source: Path, starts: list[int], length: int) -> str:
    whole = lab.images(source)
    pixels, sums = [], []
    for start in starts:
        part, same = lab.images(source, "--frames", f"{start}:{start + length}"), whole[start : start + length]
        pixels += [np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in zip(part, same, strict=True)]
        sums.append((part - same).sum(axis=(2, 3)) / np.abs(same.sum(axis=(2, 3))).max())
    figures = np.median(pixels), max(pixels), np.abs(sums).max(), np.abs(np.mean(sums, axis=1)).max()
    return " | ".join(f"{figure:.1%}" for figure in figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    build = parser.parse_args().build.resolve()
    print(
        "| Method | Mode | Pixels, median | Pixels, worst | Summed contrast, worst | Summed contrast, a part's mean |"
    )
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        lab = Lab(build / "bin" / "eitlab", Path(scratch))
        source = growth(lab.folder / "growth.h5", 3000)
        for method in ("linear", "live"):
            for mode, reference in (("time", {}), ("frequency", {"reference_hz": 40000})):
                lab.configure(method=method, mode=f"{mode}-difference", **reference)
                print(f"| `{method}` | {mode} | {compare(lab, source, [600, 1500, 2900], 100)} |", flush=True)


if __name__ == "__main__":
    main()
