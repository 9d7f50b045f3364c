"""Turns the extension's flat arrays into xarray and pandas objects."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from eitd import _core

IMAGE_DIMS = ("frame", "frequencies_hz", "y_mm", "x_mm")
OBJECT_COLUMNS = ("id", "kind", "x_mm", "y_mm", "diameter_mm", "diameter_sd_mm", "volume_mm3", "volume_sd_mm3")


def make_mask(grid: int) -> NDArray[np.bool]:
    """[row, column]: true inside the sensor."""
    mask = np.zeros((grid, grid), bool)
    mask.flat[_core.list_inside_pixels(grid)] = True
    return mask


def label_images(
    pixels: Any, frequencies_hz: Sequence[float], diameter_mm: float, frame_coords: Mapping[str, Any]
) -> xr.DataArray:
    grid = pixels.shape[-1]
    x_mm = (np.arange(grid) + 0.5 - grid / 2) * diameter_mm / grid
    coords = {
        **frame_coords,
        "frequencies_hz": ("frequencies_hz", list(frequencies_hz), {"units": "Hz"}),
        "y_mm": ("y_mm", -x_mm, {"units": "mm"}),
        "x_mm": ("x_mm", x_mm, {"units": "mm"}),
        "mask": (IMAGE_DIMS[2:], make_mask(grid)),
    }
    attrs = {"units": "1", "long_name": "relative conductivity change"}
    return xr.DataArray(xr.Variable(IMAGE_DIMS, pixels, attrs), coords, name="images")


def make_table(columns: Mapping[str, Any]) -> pd.DataFrame:
    """`time_ns` becomes `time`, in UTC, and `reliable` a boolean. Lists are columns of text."""
    table = {}
    for name, values in columns.items():
        if name == "time_ns":
            table["time"] = pd.to_datetime(values, unit="ns", utc=True)
        elif name == "reliable":
            table[name] = values.astype(bool)
        else:
            table[name] = pd.array(values, dtype="str") if isinstance(values, list) else values
    return pd.DataFrame(table)


def tabulate_objects(objects: Mapping[str, Any], frequencies_hz: Sequence[float]) -> pd.DataFrame:
    """A row for each object, with a complex column moment_mm3_at_HZ_hz for each frequency."""
    moments = objects["moment_mm3"].reshape(-1, len(frequencies_hz))
    columns = {name: objects[name] for name in OBJECT_COLUMNS}
    return make_table(columns | {f"moment_mm3_at_{hz:.10g}_hz": moments[:, k] for k, hz in enumerate(frequencies_hz)})
