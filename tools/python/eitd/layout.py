"""What each value of a frame set is."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from eitd import _core

TERMINALS = ("source", "sink", "plus", "minus")
VOLTAGE_DIMS = ("frame", "frequencies_hz", "measurement")
MAX_CHANNEL = 256
MAX_ROW_COUNT = 65536


class Layout:
    """A row of `table` is source, sink, plus, minus. Channels count from 1, and a `minus` of 0 is ground.

    Current enters at source and leaves at sink, and the value is U(plus) - U(minus). With `magnitudes`, values have no
    sign or phase.
    """

    def __init__(self, table: ArrayLike, frequencies_hz: ArrayLike, magnitudes: bool = False) -> None:
        rows = np.asarray(table)
        if rows.ndim != 2 or rows.shape[1] != len(TERMINALS) or not 0 < len(rows) <= MAX_ROW_COUNT:
            raise _core.InputError(f"table has shape {rows.shape}; expected (1 to {MAX_ROW_COUNT}, 4).")
        is_valid = ((rows >= [1, 1, 1, 0]) & (rows <= MAX_CHANNEL) & (rows == np.round(rows))).all(axis=1)
        if not is_valid.all():
            index = is_valid.argmin()
            raise _core.InputError(
                f"table[{index}] is {rows[index].tolist()}, but channels are integers from 1 to {MAX_CHANNEL}."
            )
        frequencies = np.atleast_1d(np.asarray(frequencies_hz, float))
        if frequencies.ndim != 1 or frequencies.size == 0 or not (np.isfinite(frequencies) & (frequencies > 0)).all():
            raise _core.InputError(f"frequencies_hz is {frequencies.tolist()}; expected a list of positive numbers.")
        self.table: NDArray[np.int32] = np.array(rows, np.int32, order="C")
        self.table.flags.writeable = False
        self.frequencies_hz: tuple[float, ...] = tuple(frequencies.tolist())
        self.magnitudes = bool(magnitudes)

    @classmethod
    def single_ended(cls, electrodes: int, frequencies_hz: ArrayLike, drive_skip: int = 0) -> Self:
        """Drive pairs 1-(2+drive_skip), 2-(3+drive_skip) and so on, with every electrode read against ground."""
        if not 0 <= drive_skip <= electrodes - 2 <= MAX_CHANNEL - 2:
            raise _core.InputError(
                f"electrodes is {electrodes} and drive_skip {drive_skip}; expected at most {MAX_CHANNEL} electrodes, "
                "and a drive_skip from 0 to electrodes - 2."
            )
        return cls(_core.make_single_ended_table(electrodes, drive_skip).reshape(-1, 4), frequencies_hz)

    @classmethod
    def from_header(cls, header: Mapping[str, Any]) -> Self:
        """Of a `raw` message."""
        match header.get("table"):
            case "single-ended":
                return cls.single_ended(header["electrodes"], header["frequencies_hz"], header["drive_skip"])
            case "opposite-magnitudes" if header["electrodes"] <= MAX_CHANNEL:
                table = _core.make_opposite_table(header["electrodes"]).reshape(-1, 4)
                return cls(table, header["frequencies_hz"], magnitudes=True)
            case other:
                raise _core.InputError(f"The header's table is {other!r}; expected the header of a `raw` message.")

    @classmethod
    def from_voltages(cls, voltages: xr.DataArray) -> Self:
        """From the coordinates that label_voltages() gives."""
        if not {*TERMINALS, "frequencies_hz"} <= set(getattr(voltages, "coords", ())):
            raise _core.InputError("The voltages do not state their measurement pattern. Pass layout=eitd.Layout(...).")
        table = np.column_stack([voltages[name].values for name in TERMINALS])
        return cls(table, voltages["frequencies_hz"].values, bool(voltages.attrs.get("magnitudes")))

    @property
    def shape(self) -> tuple[int, int]:
        """Of one frame set: [frequency, measurement]."""
        return len(self.frequencies_hz), len(self.table)

    def label_voltages(self, values: Any, frame_coords: Mapping[str, Any] | None = None) -> xr.DataArray:
        """[frame, frequency, measurement] as a DataArray that states this layout."""
        coords = {
            "frame": np.arange(values.shape[0]),
            **(frame_coords or {}),
            "frequencies_hz": ("frequencies_hz", list(self.frequencies_hz), {"units": "Hz"}),
            **{name: ("measurement", self.table[:, index]) for index, name in enumerate(TERMINALS)},
        }
        attrs = {"units": "kohm" if self.magnitudes else "V", "magnitudes": int(self.magnitudes)}
        return xr.DataArray(xr.Variable(VOLTAGE_DIMS, values, attrs), coords, name="voltages")

    def to_frames(self, voltages: ArrayLike) -> xr.DataArray:
        """One frame set or several, labelled. Lazy data stay lazy. Raises InputError for another layout."""
        if isinstance(voltages, xr.DataArray) and TERMINALS[0] in voltages.coords:
            if (actual := self.from_voltages(voltages)) != self:
                raise _core.InputError(f"The voltages were measured with {actual}, which differs from {self}.")
            frames = voltages.expand_dims([name for name in VOLTAGE_DIMS if name not in voltages.dims])
            return frames if frames.dims == VOLTAGE_DIMS else frames.transpose(*VOLTAGE_DIMS)
        values = np.asarray(voltages)
        return self.label_voltages(values.reshape(self._count_frames(values.shape), *self.shape))

    def to_frame_set(self, voltages: ArrayLike) -> NDArray[np.complex64]:
        """Exactly one frame set, as [frequency, measurement]."""
        values = np.asarray(self.to_frames(voltages) if isinstance(voltages, xr.DataArray) else voltages)
        if (frame_count := self._count_frames(values.shape)) != 1:
            raise _core.InputError(f"The voltages hold {frame_count} frame sets; expected 1.")
        return np.ascontiguousarray(values, np.complex64).reshape(self.shape)

    def _count_frames(self, shape: tuple[int, ...]) -> int:
        """The measurements may be split into [drive, channel], as in a `raw` message. One frequency needs no axis."""
        frequency_count, row_count = self.shape
        if shape[-2:] == self.shape and len(shape) <= 3:
            return shape[0] if len(shape) == 3 else 1
        drive_count = 1 + int(np.count_nonzero(np.diff(self.table[:, 0])))
        for row_shape in ((row_count,), (drive_count, row_count / drive_count)):
            for frame_shape in [(frequency_count, *row_shape), *([row_shape] if frequency_count == 1 else [])]:
                if frame_shape in (shape, shape[1:]):
                    return 1 if frame_shape == shape else shape[0]
        raise _core.InputError(
            f"The voltages have shape {shape}; expected {self.shape} for [frequency, measurement], "
            "optionally after an axis of frame sets."
        )

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Layout)
            and (self.frequencies_hz, self.magnitudes) == (other.frequencies_hz, other.magnitudes)
            and np.array_equal(self.table, other.table)
        )

    def __repr__(self) -> str:
        return f"<Layout of {len(self.table)} measurements from {self.table[0].tolist()}, at {self.frequencies_hz} Hz>"
