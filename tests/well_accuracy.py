"""Measures the realistic wells of EIT_DATA with `eitlab`, and compares the spheroids and images with their truth."""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np
from accuracy import places

RADIUS_MM = 7.5
LAYER_MM = 2
MAX_MATCH_DISTANCE_MM = 1


@dataclass(frozen=True)
class Match:
    """A true spheroid in one frame set. Without a reported one nearby, the measured values are NaN."""

    hours: float
    true_diameter_mm: float
    identifier: int
    distance_mm: float
    diameter_mm: float
    diameter_sd_mm: float
    peak_distance_mm: float
    summed_contrast: float  # Within 1.5 mm, over the true one.

    @property
    def error(self) -> float:
        return self.diameter_mm / self.true_diameter_mm - 1


@dataclass
class WellResult:
    matches: list[Match] = field(default_factory=list)
    false_count: int = 0
    max_magnitude_mm2: float = 0
    max_misfit: float = 0

    def get_medium_change_step(self) -> float:
        before, after = (next(match for match in self.matches if match.hours == hours) for hours in (47.9, 48))
        return abs((1 + after.error) / (1 + before.error) - 1)


def measure_well(eitlab: Path, case: Path, output: Path) -> WellResult:
    options = ["--reference", case / "baseline", "--config", case.parent / "well.json", "--output", output]
    subprocess.run(
        [str(word) for word in (eitlab, "reconstruct", case / "frames", *options)], check=True, capture_output=True
    )
    with h5py.File(output) as file:
        images, rows = file["images"][:, 0], {name: dataset[:] for name, dataset in file["spheroids"].items()}
        result = WellResult(max_misfit=float(file["misfit"][:].max()))
    centers_mm = RADIUS_MM * places(images.shape[-1])
    pixel_mm2 = (2 * RADIUS_MM / images.shape[-1]) ** 2
    result.max_magnitude_mm2 = float(abs(images).sum(axis=(1, 2)).max() * pixel_mm2)
    result.false_count = len(rows["index"])
    for index, frame in enumerate(json.loads((case / "truth.json").read_text())):
        for truth in frame["spheroids"]:
            center_mm = complex(truth["x_mm"], truth["y_mm"])
            distances = np.where(rows["index"] == index, abs(rows["x_mm"] + 1j * rows["y_mm"] - center_mm), np.inf)
            identifier, measured = 0, [np.nan] * 3
            if distances.min(initial=np.inf) < MAX_MATCH_DISTANCE_MM:
                row = distances.argmin()
                identifier, measured = (
                    rows["id"][row],
                    [distances[row], rows["diameter_mm"][row], rows["diameter_sd_mm"][row]],
                )
                result.false_count -= 1
            nearby = images[index] * (abs(centers_mm - center_mm) < 1.5)
            true_sum = np.pi / 6 * truth["diameter_mm"] ** 3 * (truth["admittivity_real"][0] - 1) / LAYER_MM
            peak_distance_mm = abs(centers_mm.flat[nearby.argmin()] - center_mm)
            drawn = [peak_distance_mm, nearby.sum() * pixel_mm2 / true_sum]
            result.matches.append(Match(frame["hours"], truth["living_diameter_mm"], identifier, *measured, *drawn))
    return result


def measure_wells(eitlab: Path, data: Path, kind: str, scratch: Path) -> list[WellResult]:
    """`kind` is snapshot, culture or empty."""
    return [measure_well(eitlab, case, scratch / "out.h5") for case in sorted((data / "wells").glob(f"{kind}-*"))]
