"""The geometry of a vessel and its electrodes."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from eitd import _core
from eitd.layout import Layout

if TYPE_CHECKING:
    from eitd.model import ForwardModel


def encode_settings(keys: Mapping[str, Any]) -> str:
    """A section of the settings as JSON, without the keys that are None."""

    def encode_value(value: object) -> object:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        raise TypeError(f"A setting cannot be of type {type(value).__name__}.")

    given_keys = {key: value for key, value in keys.items() if value is not None}
    return json.dumps(given_keys, default=encode_value, allow_nan=False)


@dataclass(frozen=True, kw_only=True)
class Sensor:
    """The fields are the keys of `sensor` in the settings, with the same checks. None takes the default."""

    diameter_mm: float
    electrodes: int
    electrode_width_mm: float
    shape: Literal["disc", "well"] = "disc"
    first_electrode_deg: float | None = None
    clockwise: bool | None = None
    height_mm: float | None = None
    layer_mm: float | None = None
    electrodes_on: Literal["floor", "wall"] | None = None
    electrode_ring_mm: float | None = None
    electrode_length_mm: float | None = None
    channel_map: Sequence[int] | None = None

    def __post_init__(self) -> None:
        for key, value in _core.check_sensor(self.to_json()).items():
            object.__setattr__(self, key, tuple(value) if isinstance(value, list) else value)

    @classmethod
    def from_settings(cls, file: str | os.PathLike[str], well: str | None = None) -> Self:
        """The sensor of a settings file. `well` is required if the file's wells differ in geometry."""
        sensors = {name: cls(**keys) for name, keys in _core.load_sensors(os.fspath(file)).items()}
        if well is None and len(set(sensors.values())) == 1:
            return next(iter(sensors.values()))
        if well is None or well not in sensors:
            raise _core.InputError(f"well is {well!r}, but must be one of the wells of {file}: {list(sensors)}.")
        return sensors[well]

    def to_json(self) -> str:
        """The `sensor` section of a settings file."""
        return encode_settings(asdict(self))

    def build_model(
        self,
        layout: Layout | Sequence[float] = (10e3,),
        *,
        grid: int = 64,
        current_a: float = 1e-4,
        seed: int | None = None,
    ) -> "ForwardModel":
        """Frequencies in Hz, in place of a Layout, stand for adjacent drive with every electrode read against ground.

        `current_a` and `seed` are of simulations.
        """
        from eitd.model import ForwardModel

        if not isinstance(layout, Layout):
            layout = Layout.single_ended(self.electrodes, layout)
        return ForwardModel(self, layout, grid=grid, current_a=current_a, seed=seed)
