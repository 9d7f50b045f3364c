"""Whole series of frame sets: reconstruction, and the linear problem for a method of your own."""

import os
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from eitd import _core
from eitd.experiment import Baseline, Experiment
from eitd.inputs import FilePath, InputOptions, open_file_voltages, open_voltages, resolve_path
from eitd.labels import OBJECT_COLUMNS, label_images, make_mask, tabulate_objects
from eitd.layout import Layout
from eitd.pipeline import Pipeline, get_current_a, iterate_frames
from eitd.plate import Plate, open_experiment
from eitd.sensor import Sensor

type Source = Experiment | FilePath | ArrayLike

MAX_RESULT_BYTES = 8 * 2**30
UNUSABLE_VALUES = {"misfit": np.nan, "reliable": False, "medium": np.nan, "residual": np.nan, "iterations": 0}


@dataclass(frozen=True)
class Reconstruction:
    images: xr.DataArray
    """[frame, frequencies_hz, y_mm, x_mm], with `misfit`, `reliable`, `medium`, `residual` and `iterations`."""
    spheroids: pd.DataFrame
    """A row for each frame set and object. Empty except in a well, in time difference."""


@dataclass(frozen=True)
class LinearProblem:
    """For each frequency k, change[k] is about jacobian @ image[mask], where image is the relative conductivity change.

    The error of whitening @ change[k] is white, with the standard deviation noise_levels[k].
    """

    jacobian: NDArray[np.float32]
    """[measurement, pixel]"""
    whitening: NDArray[np.float64]
    """[mode, measurement]. It removes the medium's change and bad electrodes, and attenuates a well's drift."""
    change: NDArray[np.float64]
    """[frequency, measurement]: the real part, calibrated."""
    noise_levels: NDArray[np.float64]
    frequencies_hz: tuple[float, ...]
    """Those that fit the model, or all if none does."""
    table: NDArray[np.int32]
    mask: NDArray[np.bool]


class ProbePipeline(Pipeline):
    _probes = True


def reconstruct(
    source: Source,
    sensor: Sensor | None = None,
    *,
    reference: Source | None = None,
    options: InputOptions | None = None,
    layout: Layout | None = None,
    frames: slice | None = None,
    **imaging: Any,
) -> Reconstruction:
    """Images an Experiment, a file, or voltages as [frame, frequency, measurement], as `eitlab reconstruct` does.

    A recording supplies its sensor, its `imaging` settings and its baselines, and the arguments override them.
    Otherwise the baseline is the mean of `reference`, or of the first `baseline_frames` usable frame sets. `frames`
    selects by position. An unusable frame set gets NaN, with a warning. `options` describe files other than
    recordings.
    """
    source = open_recording(source)
    stored_baselines: list[Baseline] = []
    if isinstance(source, Experiment):
        imaging = merge_recorded_imaging(source.settings.get("imaging", {}), imaging)
        sensor, voltages = sensor or source.sensor, source.voltages
        stored_baselines = source.baselines if reference is None else []
    else:
        voltages = source
    if sensor is None:
        raise _core.InputError("sensor is required, unless source is an Experiment.")
    voltages, reference_voltages, is_relative = load_inputs(voltages, reference, sensor, options)
    if is_relative:
        imaging = imaging | {"mode": "time-difference", "reference_hz": None}
    layout = layout or Layout.from_voltages(voltages)
    series = layout.to_frames(voltages)
    selection = range(len(series))[frames or slice(None)]
    if not selection or selection.step < 0:
        raise _core.InputError(f"frames is {frames}, but must select some of {len(series)} frame sets, in order.")

    pipeline = Pipeline(sensor, layout, **imaging)
    if not pipeline.needs_baseline:
        if reference is not None:
            raise _core.InputError("Frequency difference compares each frame set with itself. Remove reference.")
        stored_baselines = []
    elif reference_voltages is not None:
        pipeline.gather_baseline(iterate_frames(layout.to_frames(reference_voltages), get_current_a(series)))
    elif "recording" in series.attrs and not isinstance(source, Experiment):
        raise _core.InputError(
            "These voltages are from a recording, which stores their baseline. "
            "Call reconstruct(experiment, frames=slice(...)), or pass reference."
        )
    elif not stored_baselines:
        take_first_baseline(pipeline, series)
    return image_series(pipeline, series, selection, stored_baselines)


def load_inputs(
    source: FilePath | ArrayLike, reference: Source | None, sensor: Sensor, options: InputOptions | None
) -> tuple[Any, Any, bool]:
    """The voltages of both, and whether `source` is a file of relative changes, which brings its own reference."""
    if isinstance(reference, Experiment):
        reference = reference.voltages
    reference_path = reference if isinstance(reference, str | os.PathLike) else None
    if isinstance(source, str | os.PathLike):
        opened = open_file_voltages(source, reference_path, sensor, options)
        if opened.is_relative and reference is not None:
            raise _core.InputError(f"{os.fspath(source)} holds relative changes. Remove reference.")
        return opened.voltages, reference if opened.reference is None else opened.reference, opened.is_relative
    if reference_path is not None:
        options = options and replace(options, variable=options.reference_variable)
        return source, open_voltages(reference_path, sensor, options), False
    if options is not None:
        raise _core.InputError("options apply only to files other than recordings. Remove them.")
    return source, reference, False


def open_recording(source: Source) -> Source:
    """A recording's path becomes an Experiment, and any other source is returned as it is."""
    is_recording = isinstance(source, str | os.PathLike) and _core.holds_recording(resolve_path(source))
    opened = open_experiment(source) if is_recording else source  # type: ignore[arg-type]
    if isinstance(opened, Plate):
        raise _core.InputError(f"source is a plate. Pass one of its wells, {list(opened)}, as plate[name].")
    return opened


def merge_recorded_imaging(recorded: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    dropped_keys = {"device", *(["reference_hz"] if overrides.get("mode") == "time-difference" else [])}
    return {key: value for key, value in recorded.items() if key not in dropped_keys} | overrides


def take_first_baseline(pipeline: Pipeline, series: xr.DataArray) -> None:
    if len(series) == 1:
        raise _core.InputError("The difference of one frame set from itself is blank. Pass reference.")
    pipeline.gather_baseline(iterate_frames(series, get_current_a(series)), pipeline.baseline_frames)
    if len(series) <= pipeline.baseline_frames:
        warnings.warn(
            "The baseline is the mean of all frame sets, so a constant object does not show. "
            "Pass reference, or lower baseline_frames.",
            stacklevel=3,
        )


def image_series(
    pipeline: Pipeline, series: xr.DataArray, selection: range, baselines: list[Baseline]
) -> Reconstruction:
    """Without `baselines`, the pipeline needs none."""
    shape = (len(selection), len(pipeline.frequencies_hz), pipeline.grid, pipeline.grid)
    if (size := 4 * np.prod(shape)) > MAX_RESULT_BYTES:
        raise _core.InputError(
            f"{len(selection)} image sets take {size / 2**30:.1f} GiB, over the limit of {MAX_RESULT_BYTES >> 30}. "
            "Select fewer with frames, or use a Pipeline."
        )
    pixels = np.empty(shape, np.float32)
    columns = {name: np.full(len(selection), value) for name, value in UNUSABLE_VALUES.items()}
    objects: dict[int, dict[str, Any]] = {}
    problems = []

    lead_in_count = min(pipeline.lead_in_count, selection.start // selection.step)
    run = series[selection.start - lead_in_count * selection.step : selection.stop : selection.step]
    current_a = get_current_a(series)
    baseline_indices = np.searchsorted([each.first_frame for each in baselines[1:]], run["frame"].values, "right")
    for position, volts in enumerate(iterate_frames(run, current_a)):
        if baselines and (position == 0 or baseline_indices[position] != baseline_indices[position - 1]):
            pipeline.set_baseline(baselines[baseline_indices[position]], current_a)
        image_set = pipeline.process(volts)
        if (row := position - lead_in_count) < 0:
            continue
        if image_set is None:
            pixels[row] = np.nan
            problems.append(f"at position {selection[row]}: {pipeline.problem}")
            continue
        pixels[row] = image_set.pixels
        for name, column in columns.items():
            column[row] = getattr(image_set, name)
        if image_set.objects is not None:
            objects[row] = image_set.objects
    if len(problems) == len(selection):
        raise _core.InputError(f"No frame set can be imaged. The first is {problems[0]}")
    if problems:
        warnings.warn(f"{len(problems)} frame sets are unusable, and NaN. The first is {problems[0]}", stacklevel=3)

    coords = {name: each.variable for name, each in run[lead_in_count:].coords.items() if each.dims == ("frame",)}
    coords |= {name: ("frame", column) for name, column in columns.items()}
    images = label_images(pixels, pipeline.frequencies_hz, pipeline.sensor.diameter_mm, coords)
    images.attrs["method"] = pipeline.method
    return Reconstruction(images, join_objects(objects, images))


def join_objects(objects: dict[int, dict[str, Any]], images: xr.DataArray) -> pd.DataFrame:
    """`objects` is by row of `images`."""
    names = [name for name in ("time", "elapsed_s", "frame", "misfit", "reliable") if name in images.coords]
    if not objects:
        return pd.DataFrame(columns=[*names, *OBJECT_COLUMNS])
    rows = np.repeat(list(objects), [len(each["id"]) for each in objects.values()])
    table = pd.DataFrame({name: images[name].values[rows] for name in names})
    if "time" in table:
        table["time"] = pd.to_datetime(table["time"], utc=True)
    columns: dict[str, Any] = {"kind": [kind for each in objects.values() for kind in each["kind"]]}
    for name in {*OBJECT_COLUMNS, "moment_mm3"} - {"kind"}:
        columns[name] = np.concatenate([each[name] for each in objects.values()])
    return table.join(tabulate_objects(columns, images["frequencies_hz"].values))


def linearize(
    voltages: FilePath | ArrayLike,
    sensor: Sensor,
    *,
    reference: Source,
    options: InputOptions | None = None,
    layout: Layout | None = None,
    grid: int = 64,
) -> LinearProblem:
    """One frame set against `reference`, after the same calibration and fault detection that `live` gets."""
    frame_set, reference_voltages, _ = load_inputs(voltages, reference, sensor, options)
    layout = layout or Layout.from_voltages(frame_set)
    pipeline = ProbePipeline(sensor, layout, grid=grid)
    frames = layout.to_frames(frame_set)
    pipeline.gather_baseline(iterate_frames(layout.to_frames(reference_voltages), get_current_a(frames)))
    image_set = pipeline.process(frames)
    if image_set is None:
        raise _core.InputError(f"The frame set is unusable. {pipeline.problem}")
    arrays = _core.take_probed_problem()
    table = arrays["table"].reshape(-1, 4)
    projection = arrays["projection"].reshape(len(table), -1).T
    trusted_hz = tuple(hz for hz in layout.frequencies_hz if hz not in image_set.untrusted_frequencies_hz)
    return LinearProblem(
        jacobian=arrays["jacobian"].reshape(len(table), -1),
        whitening=arrays["drift_whitening"].reshape(len(projection), -1).T @ projection,
        change=arrays["change"].reshape(-1, len(table)),
        noise_levels=arrays["noise_levels"],
        frequencies_hz=trusted_hz or layout.frequencies_hz,
        table=table,
        mask=make_mask(grid),
    )
