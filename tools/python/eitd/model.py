"""The forward model: the mesh, simulation, the Jacobian and the whitening."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from eitd import _core
from eitd.labels import label_images, make_mask
from eitd.layout import Layout
from eitd.sensor import Sensor

GRIDS = (32, 64, 128)
SHAPES = ("ellipse", "box", "triangle", "sphere")  # In the order of Inclusion::Shape.
MAX_SIMULATED_VALUE_COUNT = 2**28


@dataclass(frozen=True, kw_only=True)
class Inclusion:
    """An object in the medium. In a well a sphere rests on the floor, and the other shapes fill the imaged layer."""

    x_mm: float
    y_mm: float
    diameter_mm: float
    """Along x, before the rotation."""
    conductivity: complex | Sequence[complex]
    """Relative to the medium: one value, or one for each frequency. A complex one is an admittivity."""
    shape: Literal["ellipse", "box", "triangle", "sphere"] = "sphere"
    length_mm: float | None = None
    """Along y, for a shape other than a sphere; by default `diameter_mm`."""
    angle_deg: float = 0


@dataclass(frozen=True)
class Mesh:
    """Triangles, seen from above. In a well they are stacked into prisms between `levels_mm`."""

    nodes_mm: NDArray[np.float64]
    """[node, (x, y)]"""
    triangles: NDArray[np.int32]
    """[triangle, corner]: rows of `nodes_mm`."""
    node_electrodes: NDArray[np.int32]
    """The electrode that each node lies on, from 1; 0 for none."""
    levels_mm: NDArray[np.float64]


def require_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise _core.InputError(f"{name} is {value}, but must be from {low:g} to {high:g}.")


def encode_inclusion(inclusion: Inclusion, sensor: Sensor, frequency_count: int) -> dict[str, Any]:
    if inclusion.shape not in SHAPES:
        raise _core.InputError(f"shape is {inclusion.shape!r}, but must be one of {SHAPES}.")
    if inclusion.shape == "sphere" and inclusion.length_mm is not None:
        raise _core.InputError('A sphere has no length_mm. Remove it, or set shape="ellipse".')
    length_mm = inclusion.diameter_mm if inclusion.length_mm is None else inclusion.length_mm
    for name, size_mm in (("diameter_mm", inclusion.diameter_mm), ("length_mm", length_mm)):
        require_range(name, size_mm, 1e-4 * sensor.diameter_mm, 2 * sensor.diameter_mm)
    distance_mm = math.hypot(inclusion.x_mm, inclusion.y_mm)
    require_range("The distance of (x_mm, y_mm) from the centre", distance_mm, 0, sensor.diameter_mm / 2)
    require_range("angle_deg", inclusion.angle_deg, -360, 360)
    values = np.asarray(inclusion.conductivity, complex)
    if values.shape not in ((), (frequency_count,)) or not (np.isfinite(values) & (values.real >= 0)).all():
        raise _core.InputError(
            f"conductivity is {inclusion.conductivity}; expected one value or {frequency_count}, none of them negative."
        )
    spectrum = np.broadcast_to(values, frequency_count)
    return {
        "shape": SHAPES.index(inclusion.shape),
        "x_mm": float(inclusion.x_mm),
        "y_mm": float(inclusion.y_mm),
        "width_mm": float(inclusion.diameter_mm),
        "height_mm": float(length_mm),
        "angle_deg": float(inclusion.angle_deg),
        "real": spectrum.real.tolist(),
        "imaginary": spectrum.imag.tolist(),
    }


class ForwardModel:
    """From Sensor.build_model(). Each part is computed on first use, and a well's Jacobian is cached on disk.

    Model values are by row of `table`, and equal the measured voltages up to one common factor.
    """

    def __init__(self, sensor: Sensor, layout: Layout, *, grid: int, current_a: float, seed: int | None) -> None:
        if grid not in GRIDS:
            raise _core.InputError(f"grid is {grid}, but must be one of {GRIDS}.")
        require_range("current_a", current_a, 1e-9, 1)
        self.sensor = sensor
        self.layout = layout
        self.grid = grid
        self.current_a = current_a
        self.table: NDArray[np.int32] = _core.select_four_terminal(sensor.to_json(), layout).reshape(-1, 4)
        """The layout's four-electrode measurements, in electrodes from 1: source, sink, plus, minus."""
        self.mask: NDArray[np.bool] = make_mask(grid)
        """[row, column]. `image[mask]` is in the order of the Jacobian's columns."""
        self._random = np.random.default_rng(seed)

    @cached_property
    def mesh(self) -> Mesh:
        """On which the Jacobian is computed."""
        arrays = _core.build_mesh(self.sensor.to_json())
        radius_mm = self.sensor.diameter_mm / 2
        nodes_mm, levels_mm = radius_mm * arrays["nodes"].reshape(-1, 2), radius_mm * arrays["levels"]
        return Mesh(nodes_mm, arrays["triangles"].reshape(-1, 3), arrays["electrode"] + 1, levels_mm)

    @cached_property
    def uniform(self) -> NDArray[np.float64]:
        """The measurements of the medium alone."""
        return self._operator.get_uniform()

    @cached_property
    def jacobian(self) -> NDArray[np.float32]:
        """[measurement, pixel]: the derivative of solve() at the medium alone."""
        return self._operator.get_jacobian().reshape(len(self.table), -1)

    @cached_property
    def whitening(self) -> NDArray[np.float64]:
        """[mode, measurement]: the noise model before any data. It removes the medium's own pattern, `uniform`.

        linearize() gives the one that is fitted to a baseline, with a well's drift.
        """
        return self._operator.compute_whitening().reshape(len(self.table), -1).T

    def solve(self, conductivity: ArrayLike) -> NDArray[np.float64]:
        """The nonlinear model, for conductivities relative to the medium: an image, or its pixels inside `mask`."""
        values = np.asarray(conductivity)
        pixels = values[self.mask] if values.shape == self.mask.shape else values
        if pixels.shape != (self.mask.sum(),):
            raise _core.InputError(
                f"conductivity has shape {values.shape}; expected {self.mask.shape} or ({self.mask.sum()},)."
            )
        if np.iscomplexobj(pixels) or not (np.isfinite(pixels) & (pixels >= 0)).all():
            raise _core.InputError("conductivity must be real, finite and at least 0. The medium is 1.")
        return self._operator.solve(np.ascontiguousarray(pixels, np.float32))

    def compute_differences(self, voltages: ArrayLike) -> NDArray[np.complex128]:
        """One frame set as [frequency, row of `table`], in volts, with no calibration."""
        values = _core.compute_differences(self.sensor.to_json(), self.layout, self.layout.to_frame_set(voltages))
        return values.reshape(-1, len(self.table))

    def simulate(
        self,
        inclusions: Sequence[Inclusion] = (),
        *,
        frame_count: int = 1,
        snr_db: float | None = None,
        medium: float = 1,
        well_seed: int | None = None,
        hours: float = 0,
    ) -> xr.DataArray:
        """Voltages as [frame, frequencies_hz, measurement], on a finer mesh than the Jacobian's.

        Each frame set gets new noise, `snr_db` below the median measurement. `medium` scales every conductivity.
        `well_seed` selects one realistic sensor, with a meniscus, polarising electrodes and `hours` of drift.
        """
        require_range("frame_count", frame_count, 1, MAX_SIMULATED_VALUE_COUNT // math.prod(self.layout.shape))
        require_range("medium", medium, 1e-3, 1e3)
        require_range("snr_db", snr_db or 0, -20, 200)
        require_range("well_seed", well_seed or 0, 0, 2**31 - 1)
        require_range("hours", hours, 0, 500)
        if hours and well_seed is None:
            raise _core.InputError("hours applies only to a realistic sensor. Set well_seed too.")
        values = self._simulator.measure(
            self._encode(inclusions),
            medium,
            -1 if well_seed is None else well_seed,
            hours,
            frame_count,
            math.inf if snr_db is None else snr_db,
            int(self._random.integers(2**32)),
        ).reshape(frame_count, *self.layout.shape)
        return self.layout.label_voltages(np.abs(values).astype(np.complex64) if self.layout.magnitudes else values)

    def draw(self, inclusions: Sequence[Inclusion]) -> xr.DataArray:
        """The true image set, as [frequencies_hz, y_mm, x_mm]."""
        pixels = self._simulator.draw(self._encode(inclusions), self.grid).reshape(1, -1, self.grid, self.grid)
        return label_images(pixels, self.layout.frequencies_hz, self.sensor.diameter_mm, {})[0]

    def _encode(self, inclusions: Sequence[Inclusion]) -> list[dict[str, Any]]:
        return [encode_inclusion(inclusion, self.sensor, len(self.layout.frequencies_hz)) for inclusion in inclusions]

    @cached_property
    def _operator(self) -> _core.ForwardOperator:
        return _core.ForwardOperator(self.sensor.to_json(), self.layout, self.grid)

    @cached_property
    def _simulator(self) -> _core.Simulator:
        return _core.Simulator(self.sensor.to_json(), self.layout, self.current_a)
