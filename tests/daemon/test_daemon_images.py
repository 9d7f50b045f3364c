"""Instrument bytes in, images out, read by a plain ZeroMQ subscriber."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pytest
from rig import Message, Rig, resistive_spot

Array = npt.NDArray[Any]
OUTCOMES = ("damaged", "dropped", "skipped", "unusable", "baseline", "imaged", "pending")


def of_topic(messages: list[Message], topic: str) -> dict[int, Message]:
    return {message.header["frame"]: message for message in messages if message.topic == topic}


def near_electrode(electrode: float, radius: float) -> complex:
    """Electrode 1 is at the top, and the 16 are numbered clockwise."""
    return complex(radius * 1j * np.exp(-2j * np.pi * (electrode - 1) / 16))


def recorded_volts(file: Path) -> Array:
    """[drive, electrode] of a one-frequency .eit file."""
    return np.array([line.split() for line in file.read_text().splitlines()[19::2]], np.float32).view("c8")[:, :16]


def use_tank(rig: Rig) -> None:
    rig.settings["sensor"]["max_current_a"] = 0.005
    rig.settings["source"] |= {"frequencies_hz": [10000], "current_a": 0.005}


def test_the_real_cup_is_followed_through_the_serial_port(rig: Rig, data_dir: Path) -> None:
    folder = data_dir / "sciospec-tank" / "adjacent"
    use_tank(rig)
    rig.start_emulator("--replay", folder, pty=True)
    rig.subscribe()
    rig.start_daemon()
    messages = rig.until("image", lambda header: header["frame"] >= 254)

    raw = of_topic(messages, "raw")
    for frame in (100, 254):
        assert np.array_equal(raw[frame].array[0], recorded_volts(folder / f"setup_{frame + 1:05}.eit"))

    # Keyed by the recording's numbers, from 1. How many are imaged depends on the machine's load: see the benchmark.
    images = {frame + 1: message.array[0] for frame, message in of_topic(messages, "image").items()}

    def between(first: int, last: int) -> list[Array]:
        found = [image for number, image in images.items() if first <= number <= last]
        assert found, f"None of frames {first} to {last} was imaged"
        return found

    contrast = np.median([-image.min() for image in between(80, 125)])
    assert contrast > 0.2
    assert np.abs(between(21, 50)).max() < 0.05 * contrast
    assert max(abs(resistive_spot(image) - near_electrode(2, 0.4)) for image in between(80, 125)) < 0.15
    for number, electrode in ((140, 4), (160, 8.5), (180, 12), (210, 16)):
        spots = [resistive_spot(image) for image in between(number - 2, number + 2)]
        assert min(abs(spot - near_electrode(electrode, 0.55)) for spot in spots) < 0.15, f"Frame {number}"
    assert np.abs(between(240, 255)).max() < 0.15 * contrast


@pytest.mark.parametrize(("skip", "options"), [(0, []), (2, ["--order", "frequency", "--wide-pairs", "--channels=64"])])
def test_the_simulated_spheroid_is_found(rig: Rig, skip: int, options: list[str]) -> None:
    # At this rate the sensor is empty for 150 frame sets, and 125 later the spheroid is 3 h old and 0.74 mm wide.
    rig.settings["source"] |= {"drive_skip": skip, "frame_rate": 50}
    rig.start_emulator(*options, pty=skip > 0)
    rig.subscribe("image")
    rig.start_daemon()
    images = of_topic(rig.until("image", lambda header: header["frame"] >= 275), "image")

    last = images[max(images)].array
    assert last.shape == (4, 64, 64)
    assert all(abs(resistive_spot(image) - (0.37 + 0.25j)) < 0.1 for image in last)
    assert last[0].sum() < last[3].sum() < 0
    assert last[0, 0, 0] == 0
    assert max(np.abs(images[frame].array).max() for frame in images if frame < 150) < 0.05 * -last.min()


def test_the_emulators_own_well_serves_a_daemon_that_is_set_up_for_a_disc(rig: Rig) -> None:
    rig.start_emulator("--scene", "spheroid", own_sensor=True)
    rig.subscribe("image")
    rig.start_daemon()
    first = next(image.array[0] for image in rig.messages() if image.array[0].min() < -0.1)
    assert abs(resistive_spot(first) - (0.37 + 0.25j)) < 0.15


def test_frame_sets_with_nan_are_counted_and_do_no_harm(rig: Rig, data_dir: Path, tmp_path: Path) -> None:
    """The replay is 20 frames of the empty tank, and then the cup at rest with every third frame spoiled."""
    folder = tmp_path / "recording"
    folder.mkdir()
    for index, number in enumerate([*range(1, 21), *range(80, 125)]):
        original = data_dir / f"sciospec-tank/adjacent/setup_{number:05}.eit"
        file = shutil.copyfile(original, folder / f"r_{index + 1}.eit")
        if index > 20 and index % 3 == 0:
            lines = file.read_text().splitlines()
            lines[25] = "\t".join(["NaN"] * 64)
            file.write_text("\n".join(lines))
    use_tank(rig)
    rig.start_emulator("--replay", folder)
    rig.subscribe()
    rig.start_daemon()
    images = of_topic(rig.until("raw", lambda header: header["frame"] >= 64), "image")

    assert all(frame == 20 or frame % 3 != 0 for frame in images)
    assert all(np.isfinite(image.array).all() for image in images.values())
    assert abs(resistive_spot(images[max(images)].array[0]) - near_electrode(2, 0.4)) < 0.15
    assert rig.until("status")[-1].header["counters"]["damaged"] >= 15


def test_the_stream_is_as_documented_and_the_counters_add_up(rig: Rig) -> None:
    rig.settings["source"] |= {"frame_rate": 50, "drive_skip": 1}
    rig.start_emulator()
    rig.subscribe()
    rig.start_daemon()
    messages = rig.until("status", lambda header: header["counters"]["imaged"] > 0 and header["uptime_s"] > 3)
    assert rig.daemon.stop() == 0
    messages += rig.until("status", lambda header: header["state"] == "stopped")
    headers = {topic: [m.header for m in messages if m.topic == topic] for topic in ("image", "raw", "event", "status")}

    assert len({(message.header["version"], message.header["run"]) for message in messages}) == 1
    for topic_headers in headers.values():
        assert set(np.diff([header["seq"] for header in topic_headers])) <= {1}
    assert [event["kind"] for event in headers["event"]][-2:] == ["baseline", "stopped"]

    image, raw, status = headers["image"][-1], headers["raw"][-1], headers["status"][-2]
    assert image["frequencies_hz"] == raw["frequencies_hz"] == [10000, 20000, 50000, 70000]
    assert (image["method"], image["diameter_mm"], image["baseline"]) == ("live", 15, status["baseline"])
    assert image["medium"] == pytest.approx(1, abs=0.01)
    assert image["residual"] >= 0
    assert all(h["iterations"] >= 1 and h["acquired_ns"] < h["published_ns"] for h in headers["image"])
    assert (raw["shape"], raw["electrodes"], raw["drive_skip"]) == ([4, 16, 16], 16, 1)
    volts = of_topic(messages, "raw")[raw["frame"]].array[0].real
    assert list(volts.argmax(axis=1)) == list(range(16))
    assert list(volts.argmin(axis=1)) == [(drive + 2) % 16 for drive in range(16)]
    assert (status["state"], status["reason"], status["bad_electrodes"]) == ("imaging", "", [])
    assert status["frame_rate"] == pytest.approx(50, rel=0.3)

    counters = headers["status"][-1]["counters"]
    assert (counters["pending"], counters["baseline"], counters["damaged"]) == (0, 20, 0)
    assert counters["acquired"] == sum(counters[name] for name in OUTCOMES) == raw["frame"] + 1
    assert counters["imaged"] == image["seq"] + 1
