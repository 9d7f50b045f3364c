"""Frame sets in, image sets out, one at a time."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from eitd import _core
from eitd.experiment import Baseline
from eitd.labels import tabulate_objects
from eitd.layout import Layout
from eitd.sensor import Sensor, encode_settings

READ_BATCH_FRAME_COUNT = 256


@dataclass(frozen=True)
class ImageSet:
    """The fields are those of the stream's `image` and `trend` headers."""

    pixels: NDArray[np.float32] = field(repr=False)
    """[frequency, row, column]: the relative conductivity change."""
    frequencies_hz: tuple[float, ...]
    medium: float
    iterations: int
    residual: float
    misfit: float
    reliable: bool
    uniform_level: NDArray[np.float64]
    electrode_faults: list[str] = field(repr=False)
    """For every electrode in order: good, lifted, shorted, noisy or clipped."""
    untrusted_frequencies_hz: list[float]
    objects: dict[str, Any] | None = field(repr=False)
    """The columns of `spheroids`."""

    @cached_property
    def spheroids(self) -> pd.DataFrame | None:
        """A row for each object. None except in a well, in time difference."""
        return None if self.objects is None else tabulate_objects(self.objects, self.frequencies_hz)


def iterate_frames(frames: xr.DataArray, current_a: float = 0) -> Iterator[NDArray[np.complex64]]:
    """Reads in batches. Frame sets that state their current are scaled to `current_a`, unless that is 0."""
    scales = compute_current_scale(np.broadcast_to(frames.coords.get("current_a", 0), len(frames)), current_a)
    for first in range(0, len(frames), READ_BATCH_FRAME_COUNT):
        batch = slice(first, first + READ_BATCH_FRAME_COUNT)
        yield from np.ascontiguousarray(frames.variable[batch].values * scales[batch, None, None], np.complex64)


def compute_current_scale(measured_a: ArrayLike, target_a: float) -> NDArray[np.float32]:
    """1 where either current is unknown, which is stated as 0."""
    measured = np.asarray(measured_a, float)
    is_known = (measured > 0) & (target_a > 0)
    return np.asarray(np.divide(target_a, measured, out=np.ones(measured.shape), where=is_known), np.float32)


def get_current_a(frames: xr.DataArray) -> float:
    """Of the first frame set; 0 if it is unknown."""
    return float(np.ravel(frames["current_a"])[0]) if "current_a" in frames.coords and len(frames) else 0


class Pipeline:
    """The daemon's pipeline, with the fixed iteration counts of `eitlab reconstruct`.

    `imaging` takes the keys of that section of the settings. A NaN leaves out that measurement. A well's model takes
    seconds to build unless it is cached. Pipelines run in parallel on several threads.
    """

    _probes: ClassVar[bool] = False

    def __init__(self, sensor: Sensor, layout: Layout, **imaging: Any) -> None:
        self.sensor = sensor
        self.layout = layout
        self._native = _core.Pipeline(sensor.to_json(), layout, encode_settings(imaging), self._probes)
        self._lock = threading.Lock()
        self._has_processed = False
        description = self._native.describe()
        self.frequencies_hz: tuple[float, ...] = tuple(description["frequencies_hz"])
        """Of the images: the layout's, less the reference in frequency difference."""
        self.grid: int = description["grid"]
        self.method: str = description["method"]
        self.baseline_frames: int = description["baseline_frames"]
        self.lead_in_count: int = description["lead_in_count"]

    @property
    def needs_baseline(self) -> bool:
        with self._lock:
            return self._native.needs_baseline()

    @property
    def problem(self) -> str:
        """Why the last frame set was unusable; empty if it was not."""
        with self._lock:
            return self._native.get_problem()

    def take_baseline(self, voltages: ArrayLike) -> None:
        """Makes the mean of the usable ones of these frame sets the baseline, and clears the warm state."""
        frames = self.layout.to_frames(voltages)
        self.gather_baseline(iterate_frames(frames, get_current_a(frames)))

    def gather_baseline(self, frame_sets: Iterable[ArrayLike], max_count: int | None = None) -> int:
        """As take_baseline(), from an iterator, until `max_count` were usable. Returns how many were."""
        with self._lock:
            self._native.discard_gathered()
            results = (self._native.add_to_baseline(self.layout.to_frame_set(each)) for each in frame_sets)
            usable_count = sum(islice(filter(None, results), max_count))
            if usable_count == 0:
                raise _core.InputError(f"No frame set can serve as the baseline. {self._native.get_problem()}".strip())
            self._has_processed = False
            self._native.take_baseline()
            return usable_count

    def set_baseline(self, baseline: Baseline, current_a: float = 0) -> None:
        """One of Experiment.baselines, scaled to the frame sets' `current_a` unless that is 0."""
        volts = self.layout.to_frame_set(baseline.volts * compute_current_scale(baseline.current_a, current_a))
        with self._lock:
            self._has_processed = False
            self._native.set_baseline(volts, baseline.fault_codes, baseline.frame_count)

    def process(self, voltages: ArrayLike, acquired_ns: int = 0) -> ImageSet | None:
        """Images one frame set. None if it is unusable: see `problem`. `acquired_ns` is that of a `raw` header."""
        volts = self.layout.to_frame_set(voltages)
        with self._lock:
            if self._native.needs_baseline():
                raise _core.InputError("Time difference needs a baseline. Call take_baseline() first.")
            fields = self._native.process(volts, acquired_ns)
            self._has_processed = fields is not None
        if fields is None:
            return None
        fields["pixels"] = fields["pixels"].reshape(-1, self.grid, self.grid)
        return ImageSet(frequencies_hz=self.frequencies_hz, **fields)

    def diagnose(self) -> str:
        """The likeliest cause, if the last image set was unreliable. May take seconds."""
        with self._lock:
            if not self._has_processed:
                raise _core.InputError("diagnose() needs an image set from the last call of process().")
            return self._native.diagnose()
