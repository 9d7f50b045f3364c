"""Writes a recording with h5py, from the layout in docs/recordings.md, so that its contents owe nothing to eitd."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import h5py
import numpy as np
from lab_support import ELECTRODES, SENSOR, Array

STARTED_NS = 1_800_000_000 * 10**9


def write_recording(
    file: Path,
    volts: Array,
    frames: Sequence[int],
    baselines: Mapping[int, Array] | None = None,
    current_a: float = 1e-3,
) -> Path:
    """`volts` is [frame set, frequency, drive, electrode], at 10, 20 ... kHz; `baselines` is by first frame."""
    shape = (-1, volts.shape[1], ELECTRODES**2)
    baselines = baselines or {}
    file.parent.mkdir(exist_ok=True)
    with h5py.File(file, "w") as out:
        out.attrs.update(format="eitd recording", format_version=1, experiment="test", notes="", instrument="")
        out.attrs.update(started_ns=STARTED_NS, settings="{}")
        out["sensor/channel_map"] = np.zeros(0, int)
        out["sensor"].attrs.update(SENSOR, clockwise=0, shape="disc", electrodes_on="floor", height_mm=3, layer_mm=2)
        out["sensor"].attrs.update(electrode_ring_mm=12.6, electrode_length_mm=1.2)
        numbers = range(1, ELECTRODES + 1)
        out["raw/table"] = [(drive, drive % ELECTRODES + 1, plus, 0) for drive in numbers for plus in numbers]
        out["raw/frequencies_hz"] = 1e4 * np.arange(1, volts.shape[1] + 1)
        out["raw"].attrs.update(magnitudes=0, current_a=current_a, frame_rate=2)
        out["raw/volts"] = volts.reshape(shape).astype(np.complex64)
        out["raw/frame"] = frames
        out["raw/elapsed_s"] = np.array(frames) / 2
        out["raw/time_ns"] = STARTED_NS + np.array(frames) * 500_000_000
        out["baselines/id"] = np.array([f"from-{frame}" for frame in baselines], h5py.string_dtype())
        out["baselines/first_frame"] = np.array(list(baselines), int)
        out["baselines/frames"] = np.ones(len(baselines), int)
        out["baselines/volts"] = np.array(list(baselines.values()), np.complex64).reshape(shape)
        out["baselines/faults"] = np.zeros((len(baselines), ELECTRODES), np.uint8)
    return file


def add_marks(file: Path, marks: Mapping[float, str]) -> None:
    """`marks` are by elapsed time in seconds."""
    with h5py.File(file, "r+") as out:
        out["events/elapsed_s"] = np.array(list(marks), float)
        out["events/time_ns"] = [STARTED_NS + int(1e9 * elapsed_s) for elapsed_s in marks]
        out["events/kind"] = np.array(["mark"] * len(marks), h5py.string_dtype())
        out["events/text"] = np.array(list(marks.values()), h5py.string_dtype())
