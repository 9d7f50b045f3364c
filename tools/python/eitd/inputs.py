"""The files that `eitlab reconstruct` reads, as labelled voltages."""

import os
import re
import threading
import warnings
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from eitd import _core
from eitd.layout import Layout
from eitd.lazy_rows import make_lazy_array
from eitd.sensor import Sensor

type FilePath = str | os.PathLike[str]

MAX_SKIP = 62


@dataclass(frozen=True, kw_only=True)
class InputOptions:
    """The table options of `eitlab reconstruct`, which docs/inputs.md describes. What is unset is detected."""

    kind: Literal["voltages", "potentials", "relative"] | None = None
    order: Literal["fixed", "rotated"] | None = None
    frames_in: Literal["rows", "columns"] | None = None
    drive_skip: int | None = None
    measure_skip: int | None = None
    frequencies: ArrayLike = ()
    """In Hz, for a table that states none."""
    select_frequencies: str | slice | ArrayLike = ""
    """Positions, as a slice or "A:B", or values in Hz."""
    pattern: FilePath = ""
    pattern_variable: str = ""
    variable: str = ""
    reference_variable: str = ""
    spectra_firmware: str = ""

    def __post_init__(self) -> None:
        for name in ("drive_skip", "measure_skip"):
            if (skip := getattr(self, name)) is not None and skip not in range(MAX_SKIP + 1):
                raise _core.InputError(f"{name} is {skip!r}; expected an integer from 0 to {MAX_SKIP}.")
        if not all(0 < hz < np.inf for hz in np.ravel(self.frequencies)):
            raise _core.InputError(f"frequencies is {self.frequencies!r}; expected positive numbers.")


@dataclass(frozen=True)
class FileVoltages:
    voltages: xr.DataArray
    reference: xr.DataArray | None
    is_relative: bool
    """The file holds relative changes, which were applied to the uniform sensor. That is then `reference`."""


def open_voltages(path: FilePath, sensor: Sensor, options: InputOptions | None = None) -> xr.DataArray:
    """Any input of `eitlab reconstruct`, as complex [frame, frequencies_hz, measurement] that state their layout.

    The attribute `format` says how the file was interpreted. A damaged frame set is NaN, with a warning.
    """
    opened = open_file_voltages(path, None, sensor, options)
    if opened.is_relative:
        raise _core.InputError(
            f"{os.fspath(path)} holds relative changes. Pass its path to reconstruct(), or give kind='voltages'."
        )
    return opened.voltages


def open_file_voltages(
    path: FilePath, reference_path: FilePath | None, sensor: Sensor, options: InputOptions | None
) -> FileVoltages:
    """Two tables determine their order and unit together."""
    try:
        native = _core.Inputs(
            resolve_path(path), resolve_path(reference_path), sensor.to_json(), normalize_options(options)
        )
    except _core.InputError as error:
        raise _core.InputError(rename_options(str(error))) from None
    lock = threading.Lock()

    def label_input(of_reference: bool) -> xr.DataArray:
        def read_row(index: int) -> NDArray[np.complex64]:
            with lock:
                volts, problem = native.read_volts(of_reference, index)
            if problem:
                warnings.warn(problem, stacklevel=2)
            return volts

        about = native.describe(of_reference)
        for text in about["warnings"]:
            warnings.warn(rename_options(text), stacklevel=4)
        layout = Layout(about["table"].reshape(-1, 4), about["frequencies_hz"], about["magnitudes"])
        frame_count = about["frame_count"]
        coords: dict[str, Any] = {"current_a": ("frame", np.full(frame_count, about["current_a"]), {"units": "A"})}
        values = make_lazy_array(read_row, (frame_count, *layout.shape), np.complex64)
        labelled = layout.label_voltages(values, coords if about["current_a"] else None)
        labelled.attrs["format"] = about["format"]
        return labelled

    voltages = label_input(of_reference=False)
    if (uniform := native.describe(False)["uniform"]) is not None:
        layout = Layout.from_voltages(voltages)
        return FileVoltages(voltages, layout.to_frames(uniform.reshape(layout.shape)), is_relative=True)
    return FileVoltages(voltages, None if reference_path is None else label_input(of_reference=True), is_relative=False)


def resolve_path(path: FilePath | None) -> str:
    """Absolute, since a lazy read may follow a change of the working directory. Empty for None."""
    return "" if path is None else os.fspath(Path(path).expanduser().absolute())


def normalize_options(options: InputOptions | None) -> InputOptions:
    """With the types that the extension reads."""
    options = options or InputOptions()
    selection = options.select_frequencies
    if isinstance(selection, slice):
        bounds = [selection.start, selection.stop, *([] if selection.step is None else [selection.step])]
        selection = ":".join("" if bound is None else str(bound) for bound in bounds)
    elif not isinstance(selection, str):
        selection = ",".join(str(float(hz)) for hz in np.ravel(selection))
    frequencies = [float(hz) for hz in np.ravel(options.frequencies)]
    pattern = resolve_path(options.pattern or None)
    return replace(options, frequencies=frequencies, select_frequencies=selection, pattern=pattern)


def rename_options(message: str) -> str:
    """The readers name each option as the command line does."""
    names = {field.name.replace("_", "-"): f"InputOptions.{field.name}" for field in fields(InputOptions)}
    names["reference"] = "reference"
    return re.sub(r"(?<= )--([a-z-]+)", lambda match: names.get(match[1], match[0]), message)
