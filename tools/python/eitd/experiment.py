"""One well's recording."""

import json
import os
import threading
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from eitd import _core
from eitd.labels import OBJECT_COLUMNS, label_images, make_table, tabulate_objects
from eitd.layout import Layout
from eitd.lazy_rows import make_lazy_array
from eitd.sensor import Sensor

MOMENT_COLUMNS = ("time_ns", "elapsed_s", "frame")
FIT_COLUMNS = ("misfit", "reliable", "baseline")
TREND_QUANTITIES = ("value", "area_mm2", "x_mm", "y_mm", "sum_mm2")


@dataclass(frozen=True)
class Baseline:
    """It applies from `first_frame` on, and the earliest also before that."""

    id: str
    first_frame: int
    volts: NDArray[np.complex64]
    fault_codes: list[int]
    frame_count: int
    current_a: float


class Recording:
    """The files of one experiment. Any thread may call."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._reader = _core.RecordingReader(os.fspath(path))
        self._lock = threading.Lock()
        self.parts = self._reader.describe_parts()
        for part in self.parts:
            part["layout"] = Layout(part["table"].reshape(-1, 4), part["frequencies_hz"], part["magnitudes"])
            part["settings"] = json.loads(part["settings"] or "{}")
        for text in self._reader.find_gaps():
            warnings.warn(text, stacklevel=3)

    def read[T](self, method: Callable[..., T], *arguments: object) -> T:
        with self._lock:
            return method(self._reader, *arguments)


class Experiment:
    """What a recording held when open_experiment() opened it. Each property is read on first use."""

    def __init__(self, recording: Recording, part_indices: range | None = None) -> None:
        self._recording = recording
        self._part_indices = part_indices or range(len(recording.parts))
        self._parts = [recording.parts[index] for index in self._part_indices]
        latest = self._parts[-1]
        self.path: Path = recording.path
        self.files: list[Path] = [Path(part["file"]) for part in self._parts]
        self.name: str = latest["name"]
        self.notes: str = latest["notes"]
        self.well: str = latest["well"]
        self.started: pd.Timestamp = pd.Timestamp(latest["started_ns"], tz="UTC")
        self.settings: dict[str, Any] = latest["settings"]

    def __repr__(self) -> str:
        frame_count, image_count = (len(self._get_rows(key)) for key in ("frame_count", "image_count"))
        return f"<Experiment {self.name!r}: {frame_count} frame sets and {image_count} image sets in {self.path}>"

    def split(self) -> list[Self]:
        """Cuts where the daemon restarted with another sensor, layout or `imaging`. Each segment has all events."""

        def get_key(index: int) -> object:
            part = self._recording.parts[index]
            return part["sensor"], part["layout"], part["settings"].get("imaging")

        groups = [list(indices) for _, indices in groupby(self._part_indices, get_key)]
        return [type(self)(self._recording, range(group[0], group[-1] + 1)) for group in groups]

    @cached_property
    def sensor(self) -> Sensor:
        return Sensor(**self._get_common("sensor", [part["sensor"] for part in self._get_measured_parts()]))

    @cached_property
    def layout(self) -> Layout:
        layout: Layout = self._get_common("layout", [part["layout"] for part in self._get_measured_parts()])
        return layout

    @cached_property
    def voltages(self) -> xr.DataArray:
        """Complex [frame, frequencies_hz, measurement], as recorded. Only the frame sets that you index are read."""
        rows = self._get_rows("frame_count")
        coords = self._read_frame_coords(of_images=False)
        currents = np.repeat([part["current_a"] for part in self._parts], [part["frame_count"] for part in self._parts])
        values = make_lazy_array(
            lambda index: self._recording.read(_core.RecordingReader.read_volts, rows[index]),
            (len(rows), *self.layout.shape),
            np.complex64,
        )
        voltages = self.layout.label_voltages(values, coords | {"current_a": ("frame", currents, {"units": "A"})})
        voltages.attrs["recording"] = os.fspath(self.path)
        return voltages

    @cached_property
    def images(self) -> xr.DataArray:
        """The stored image sets, as [frame, frequencies_hz, y_mm, x_mm]. Only those that you index are read."""
        rows = self._get_rows("image_count")

        def read_image(index: int) -> tuple[NDArray[np.float32], list[float], int]:
            return self._recording.read(_core.RecordingReader.read_image, rows[index])

        axes, first = [], 0
        for part in self._parts:
            if part["image_count"]:
                axes.append((*read_image(first)[1:], part["sensor"]["diameter_mm"]))
                first += part["image_count"]
        frequencies_hz, grid, diameter_mm = self._get_common("image axes", axes or [([], 0, 0)])
        shape = (len(rows), len(frequencies_hz), grid, grid)
        pixels = make_lazy_array(lambda index: read_image(index)[0], shape, np.float32)
        return label_images(pixels, frequencies_hz, diameter_mm, self._read_frame_coords(of_images=True))

    @cached_property
    def trends(self) -> pd.DataFrame:
        """A row for each image set, region and frequency."""
        tables = []
        for headers, regions in self._read_batches(_core.RecordingReader.read_trends, "trend_count"):
            frequencies_hz = headers["frequencies_hz"]
            region_count, frequency_count = len(regions["region"]), len(frequencies_hz)
            parents = np.repeat(np.arange(len(headers["frame"])), headers["row_count"])
            table = self._expand_headers(headers, parents.repeat(frequency_count), "medium").assign(
                region=pd.array(regions["region"], dtype="str").repeat(frequency_count),
                frequency_hz=np.tile(frequencies_hz, region_count),
                uniform_level=headers["uniform_level"].reshape(-1, frequency_count)[parents].ravel(),
                **{name: regions[name] for name in TREND_QUANTITIES},
            )
            tables.append(table)
        return self._join(tables, ["region", "frequency_hz", *TREND_QUANTITIES, "medium", "uniform_level"])

    @cached_property
    def spheroids(self) -> pd.DataFrame:
        """A row for each fitted frame set and object. Sizes are of living tissue, and NaN unless `kind` is spheroid."""
        tables = []
        for headers, objects in self._read_batches(_core.RecordingReader.read_spheroid_fits, "fit_count"):
            parents = np.repeat(np.arange(len(headers["frame"])), headers["row_count"])
            object_table = tabulate_objects(objects, headers["frequencies_hz"])
            tables.append(self._expand_headers(headers, parents).join(object_table))
        return self._join(tables, list(OBJECT_COLUMNS))

    @cached_property
    def events(self) -> pd.DataFrame:
        """`time`, `elapsed_s`, `kind` and `text`, in order of time."""
        return make_table(self._recording.read(_core.RecordingReader.read_events))

    @cached_property
    def marks(self) -> pd.DataFrame:
        """The events that users added."""
        return self.events[self.events["kind"] == "mark"].drop(columns="kind").reset_index(drop=True)

    @cached_property
    def baselines(self) -> list[Baseline]:
        """By first frame, without those that were undone. `volts` is [frequency, measurement]."""
        shapes = {
            fields["id"]: part["layout"].shape
            for part in self._get_measured_parts()
            for fields in _core.RecordingReader(part["file"]).read_baselines()
        }
        return [
            Baseline(**fields | {"volts": fields["volts"].reshape(shapes[fields["id"]])})
            for fields in self._recording.read(_core.RecordingReader.read_baselines)
            if fields["id"] in shapes
        ]

    def _get_measured_parts(self) -> list[dict[str, Any]]:
        return [part for part in self._parts if part["frame_count"]] or self._parts[-1:]

    def _get_common(self, name: str, values: list[Any]) -> Any:
        if any(value != values[0] for value in values):
            raise _core.InputError(
                f"The files of {self.path} differ in their {name}, since the settings changed. "
                "Experiment.split() gives an Experiment for each segment."
            )
        return values[0]

    def _get_rows(self, count_key: str) -> range:
        """This segment's indices in the whole recording."""
        first = sum(part[count_key] for part in self._recording.parts[: self._part_indices.start])
        return range(first, first + sum(part[count_key] for part in self._parts))

    def _read_frame_coords(self, of_images: bool) -> dict[str, Any]:
        by_part = [self._recording.read(_core.RecordingReader.read_index, k, of_images) for k in self._part_indices]
        columns = {name: np.concatenate([part[name] for part in by_part]) for name in by_part[0]}
        coords: dict[str, Any] = {
            "frame": columns["frame"].astype(np.int64),
            "time": ("frame", columns["time_ns"].astype("datetime64[ns]")),
            "elapsed_s": ("frame", columns["elapsed_s"], {"units": "s"}),
        }
        if of_images:
            coords |= {"misfit": ("frame", columns["misfit"]), "reliable": ("frame", columns["reliable"].astype(bool))}
        return coords

    def _read_batches(self, method: Callable[..., Any], count_key: str) -> Iterator[Any]:
        """A batch never spans two files."""
        rows = self._get_rows(count_key)
        first = rows.start
        while first < rows.stop:
            headers, children = self._recording.read(method, first)
            yield headers, children
            first += len(headers["frame"])

    @staticmethod
    def _expand_headers(headers: dict[str, Any], indices: NDArray[Any], *extra_columns: str) -> pd.DataFrame:
        table = make_table({name: headers[name] for name in (*MOMENT_COLUMNS, *FIT_COLUMNS, *extra_columns)})
        return table.astype({"frame": np.int64}).take(indices).reset_index(drop=True)

    @staticmethod
    def _join(tables: list[pd.DataFrame], own_columns: list[str]) -> pd.DataFrame:
        columns = ["time", *MOMENT_COLUMNS[1:], *own_columns, *FIT_COLUMNS]
        if not tables:
            return pd.DataFrame(columns=columns)
        table = pd.concat(tables, ignore_index=True)
        return table[columns + [name for name in table.columns if name not in columns]]
