"""The emulator's simulated well and its replays, as the daemon receives them."""

from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pytest
from rig import Rig


def receive_raw_volts(rig: Rig, last_frame: int) -> dict[int, npt.NDArray[Any]]:
    """Starts the daemon, and returns [frequency, drive, channel] by frame."""
    rig.settings["imaging"]["method"] = "linear"
    rig.subscribe("raw")
    rig.start_daemon()
    messages = rig.until("raw", lambda header: header["frame"] >= last_frame)
    return {message.header["frame"]: message.array for message in messages}


def read_eit_volts(file: Path) -> npt.NDArray[Any]:
    """[frequency, drive, channel] of an .eit file with 16 drives and 16 channels."""
    rows = [words for line in file.read_text().splitlines()[18:] if len(words := line.split()) > 2]
    return np.array(rows, np.float32).view("c8").reshape(16, -1, 16).swapaxes(0, 1)


@pytest.mark.parametrize("options", [[], ["--ideal"]])
def test_electrodes_polarize_unless_the_sensor_is_ideal(rig: Rig, options: list[str]) -> None:
    rig.start_emulator(*options, own_sensor=True)
    volts = receive_raw_volts(rig, 10)[10]
    phases_rad = np.angle(np.diagonal(volts, axis1=1, axis2=2)).mean(axis=1)
    if options:
        assert np.abs(phases_rad).max() < 1e-3
    else:
        assert phases_rad[0] < 2 * phases_rad[-1] < -0.05


def test_the_default_well_gives_a_baseline_without_a_drift_warning(rig: Rig) -> None:
    rig.settings["imaging"]["method"] = "linear"
    rig.start_emulator(own_sensor=True)
    rig.subscribe("event", "image")
    rig.start_daemon()
    kinds = [message.header["kind"] for message in rig.until("image") if message.topic == "event"]
    assert [kind for kind in kinds if kind.startswith("baseline")] == ["baseline"]


@pytest.mark.parametrize(("options", "empty_frame_count"), [([], 60), (["--appear-at", "25"], 25)])
def test_a_baseline_is_replayed_before_the_frames(
    rig: Rig, data_dir: Path, options: list[str], empty_frame_count: int
) -> None:
    case = data_dir / "wells" / "culture-1"
    rig.settings["source"]["frequencies_hz"] = [10000, 20000, 40000, 80000]
    rig.start_emulator("--replay-baseline", case / "baseline", "--replay", case / "frames", *options, pty=True)
    volts = receive_raw_volts(rig, empty_frame_count + 8)
    for frame in range(empty_frame_count - 9, empty_frame_count + 9):
        directory, index = ("baseline", frame) if frame < empty_frame_count else ("frames", frame - empty_frame_count)
        assert np.array_equal(volts[frame], read_eit_volts(case / directory / f"frame_{index % 8 + 1:05}.eit"))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--replay input --appear-at 5", "requires --replay-baseline"),
        ("--replay-baseline input", "requires --replay"),
        ("--ideal --well-seed 2", "excludes"),
        ("--well-seed -1", "--well-seed"),
    ],
)
def test_inconsistent_options_are_refused(rig: Rig, options: str, expected: str) -> None:
    arguments = ["emulate", "sciospec", "--listen", "tcp://127.0.0.1:0", *options.split()]
    assert expected in rig.start("eitlab", *arguments).refusal()
