"""Inputs with a known answer, and a way to run eitlab on them.

The measurements are those of point electrodes on a unit disc with one small object in it, in closed form, so they
owe nothing to the product's own models.
"""

import json
import struct
import subprocess
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ELECTRODES = 16
SPOT = 0.25 + 0.45j
SENSOR = {"diameter_mm": 15, "electrodes": 16, "electrode_width_mm": 0.5, "first_electrode_deg": 0, "clockwise": False}


def potentials(spot: complex | None = None, strength: float = 0.01, skip: int = 0) -> Array:
    """[drive, electrode] in volts. A positive strength resists."""
    places = np.exp(2j * np.pi * np.arange(ELECTRODES) / ELECTRODES)
    green = -np.log(np.abs(places[:, None] - places) + 0.01 * np.eye(ELECTRODES))
    if spot is not None:
        field = 1 / (spot - places)
        green += strength * (field[:, None] * field.conj()).real
    volts: Array = 0.1 * (green - np.roll(green, -1 - skip, axis=0))
    return volts


def vector(volts: Array, *, rotated: bool = False, driven: bool = False, half: bool = False) -> Array:
    """A frame as pyEIT and EIDORS list it; `half` leaves out reciprocal measurements."""
    values = []
    for drive in range(ELECTRODES):
        for step in range(ELECTRODES):
            m = (step + drive * rotated) % ELECTRODES
            touches = (m - drive) % ELECTRODES in (0, 1, ELECTRODES - 1)
            if (driven or not touches) and not (half and m < drive):
                values.append(volts[drive, (m + 1) % ELECTRODES] - volts[drive, m])
    return np.array(values)


def write_eit(file: Path, *frequencies: Array) -> Path:
    """A Sciospec frame at 10, 20 ... kHz."""
    rows = ["11", "2", file.stem, "2025.02.12. 13:19:58.685", "10000.0", f"{10000.0 * len(frequencies)}", "0"]
    rows += [str(len(frequencies)), "0.001", "20.0", "0.0"]
    for drive in range(ELECTRODES):
        rows.append(f"{drive + 1} {(drive + 1) % ELECTRODES + 1}")
        rows += ["\t".join(f"{value:.9E}\t0.0" for value in volts[drive]) for volts in frequencies]
    file.parent.mkdir(exist_ok=True)
    file.write_text("\n".join(rows) + "\n")
    return file


def _element(kind: int, body: bytes) -> bytes:
    return struct.pack("<II", kind, len(body)) + body + bytes(-len(body) % 8)


def _variable(name: str, value: Array | dict[str, Array]) -> bytes:
    if isinstance(value, dict):
        flags, shape = 2, (1, 1)
        body = struct.pack("<HHi", 5, 4, 32) + _element(1, b"".join(key.encode().ljust(32, b"\0") for key in value))
        body += b"".join(_variable("", field) for field in value.values())
    else:
        table = value if value.ndim > 1 else value[:, None]
        parts = [table.real, table.imag] if np.iscomplexobj(table) else [table]
        flags, shape = 6 | (0x800 if len(parts) == 2 else 0), table.shape
        body = b"".join(_element(9, part.astype("<f8").tobytes("F")) for part in parts)
    head = _element(6, struct.pack("<II", flags, 0)) + _element(5, struct.pack(f"<{len(shape)}i", *shape))
    return _element(14, head + _element(1, name.encode()) + body)


def sparse_variable(name: str) -> bytes:
    """To append to a MATLAB file: a sparse 2 x 2 matrix with one value."""
    parts = [(6, struct.pack("<II", 5, 1)), (5, struct.pack("<2i", 2, 2)), (1, name.encode())]
    parts += [(5, struct.pack("<i", 0)), (5, struct.pack("<3i", 0, 1, 1)), (9, struct.pack("<d", 1))]
    return _element(14, b"".join(_element(kind, body) for kind, body in parts))


def write_mat(file: Path, **variables: Array | dict[str, Array]) -> Path:
    """A compressed MATLAB file, as `save -v7` writes it."""
    content = b"MATLAB 5.0 MAT-file".ljust(116) + bytes(8) + b"\0\1IM"
    for name, value in variables.items():
        packed = zlib.compress(_variable(name, value))
        content += struct.pack("<II", 15, len(packed)) + packed
    file.write_bytes(content)
    return file


def locate(image: Array) -> complex:
    """The centre of the pixels that resist most, in radii."""
    rows, columns = np.nonzero(image < 0.6 * image.min())
    return complex((2 * columns.mean() + 1) / len(image) - 1, 1 - (2 * rows.mean() + 1) / len(image))


def shows(image: Array, spot: complex = SPOT) -> bool:
    """True if the strongest thing in the image resists, and lies at the spot."""
    return bool(-image.min() > max(image.max(), 0.01)) and abs(locate(image) - spot) < 0.1


@dataclass
class Lab:
    """Runs eitlab in a folder of its own, with the quick linear method unless the settings name another."""

    program: Path
    folder: Path

    def __post_init__(self) -> None:
        self.output = self.folder / "out.h5"
        self.config = self.folder / "settings.json"
        self.configure()

    def configure(self, **imaging: object) -> None:
        self.config.write_text(json.dumps({"sensor": SENSOR, "imaging": {"method": "linear", **imaging}}))

    def command(self, source: Path, *options: object) -> list[str]:
        words = [self.program, "reconstruct", source, "--config", self.config, "--output", self.output, *options]
        return [str(word) for word in words]

    def run(self, command: list[str], status: int = 0) -> str:
        result = subprocess.run(command, capture_output=True, text=True, cwd=self.folder, timeout=300, check=False)
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    def read(self, dataset: str = "images") -> Array:
        with h5py.File(self.output) as file:
            return np.array(file[dataset])

    def images(self, source: Path, *options: object) -> Array:
        self.run(self.command(source, *options))
        return self.read()

    def refusal(self, source: Path, *options: object) -> str:
        """The one message of a run that exits with status 2 and leaves nothing behind."""
        before = set(self.folder.iterdir())
        message = self.run(self.command(source, *options), status=2)
        assert set(self.folder.iterdir()) == before
        assert message.count("\n") == 1, message
        return message
