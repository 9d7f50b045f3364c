"""What the daemon sets, reads back and records of an instrument, and how it times the frame sets."""

import json
import re
import signal
import time
from pathlib import Path

import h5py
import numpy as np
import pytest


@pytest.fixture
def quick_rig(rig):
    rig.settings["imaging"] = {"baseline_frames": 3, "method": "linear"}
    return rig


@pytest.fixture
def spectra_rig(quick_rig):
    quick_rig.settings["source"] = {"driver": "spectra", "port": "none"}
    return quick_rig


def start_programs(rig, *options, **keywords):
    rig.start_emulator("--scene", "empty", *options, **keywords)
    rig.subscribe()
    rig.start_daemon()


def stop_and_read_attributes(rig):
    """Those of the last recording's root, and of its /raw."""
    assert rig.daemon.stop() == 0
    with h5py.File(max(Path(rig.settings["state_dir"]).rglob("*.h5"))) as file:
        return dict(file.attrs) | dict(file["raw"].attrs)


@pytest.mark.parametrize(("options", "expected_rate"), [([], 38.8), (["--old-firmware", "--stretch", "2"], 19.4)])
def test_a_rate_below_the_requested_one_is_reported_and_recorded(quick_rig, options, expected_rate):
    quick_rig.settings["source"]["frame_rate"] = 100
    start_programs(quick_rig, *options, rate_limit=True)
    match = re.search(
        r"gives (\S+) frames/s, below the source.frame_rate of 100", quick_rig.event("frame-rate")["text"]
    )
    assert float(match[1]) == pytest.approx(expected_rate, rel=0.02)
    attributes = stop_and_read_attributes(quick_rig)
    assert attributes["frame_rate"] == attributes["instrument_frame_rate"] == pytest.approx(expected_rate, rel=0.02)
    assert attributes["switch_type"] == "reed"


def test_the_switch_type_is_set_and_a_rate_that_is_reached_gives_no_warning(quick_rig):
    quick_rig.settings["source"] |= {"frame_rate": 50, "switch_type": "semiconductor"}
    start_programs(quick_rig, rate_limit=True)
    quick_rig.until("raw", lambda header: header["frame"] > 60)
    attributes = stop_and_read_attributes(quick_rig)
    assert (attributes["switch_type"], attributes["frame_rate"]) == ("semiconductor", 50)
    assert "below the source.frame_rate" not in quick_rig.daemon.log()


def test_a_backlog_after_a_stall_keeps_its_spacing(quick_rig):
    quick_rig.settings["source"]["frequencies_hz"] = [10000]
    start_programs(quick_rig)
    first_frame = quick_rig.until("image")[-1].header["frame"]
    quick_rig.daemon.process.send_signal(signal.SIGSTOP)
    time.sleep(2)
    quick_rig.daemon.process.send_signal(signal.SIGCONT)
    messages = quick_rig.until("raw", lambda header: header["frame"] > first_frame + 50)
    headers = [message.header for message in messages if message.topic == "raw"]
    assert max(header["published_ns"] - header["acquired_ns"] for header in headers) > 1e9
    # The median, since a loaded machine delays the anchor, which is then corrected in a step.
    for key, scale in (("elapsed_s", 1), ("acquired_ns", 1e-9)):
        intervals_s = scale * np.diff([header[key] for header in headers])
        assert np.median(intervals_s) == pytest.approx(0.05, abs=0.002)
        assert 0 <= intervals_s.min() <= intervals_s.max() < 1


@pytest.mark.parametrize(("firmware", "words"), [("2.15.0", "has firmware 2.15.0"), ("original", "command `v`")])
def test_a_spectra_with_older_firmware_is_refused(spectra_rig, firmware, words):
    start_programs(spectra_rig, "--firmware", firmware, "--frame-rate", "20")
    message = spectra_rig.daemon.refusal()
    assert words in message
    assert "Update the firmware to 2.16.0" in message


def test_a_silent_spectra_is_woken_and_stepped_through_the_frequencies(spectra_rig):
    spectra_rig.settings["source"] |= {"frequencies_hz": [10000, 35000], "amplitude_mv": 200}
    start_programs(spectra_rig, "--mode", "h", "--frame-rate", "100")
    assert spectra_rig.until("image")[-1].header["frequencies_hz"] == [10000, 35000]
    assert spectra_rig.until("raw")[-1].array.shape == (2, 16, 12)
    attributes = stop_and_read_attributes(spectra_rig)
    assert (attributes["firmware"], attributes["amplitude_mv"]) == ("2.16.0", 200)


@pytest.mark.parametrize("old_firmware", ["2.16.0", "unknown"])
def test_a_baseline_does_not_carry_over_to_other_firmware(spectra_rig, old_firmware):
    start_programs(spectra_rig, "--frame-rate", "50")
    baseline_id = spectra_rig.until("image")[-1].header["baseline"]
    assert spectra_rig.daemon.stop() == 0
    spectra_rig.subscribe()
    spectra_rig.start_daemon()
    assert spectra_rig.until("image")[-1].header["baseline"] == baseline_id
    assert spectra_rig.daemon.stop() == 0

    (baseline_file,) = Path(spectra_rig.settings["state_dir"]).rglob("baseline-*.json")
    if old_firmware == "unknown":
        # As 0.2.0 wrote it.
        stored = json.loads(baseline_file.read_text())
        del stored["firmware"]
        baseline_file.write_text(json.dumps(stored))
    start_programs(spectra_rig, "--frame-rate", "50", "--firmware", "2.17.0")
    messages = spectra_rig.until("status", lambda header: header["state"] == "needs-baseline")
    assert f"firmware {old_firmware}, which is now 2.17.0" in messages[-1].header["reason"]
    assert messages[-1].header["counters"]["imaged"] == 0
    spectra_rig.done("baseline")
    assert spectra_rig.until("image")[-1].header["baseline"] != baseline_id
    assert "firmware" in spectra_rig.refused("baseline", "--restore")
    assert baseline_file.exists()


def test_a_baseline_recovered_from_a_recording_keeps_its_firmware(spectra_rig):
    start_programs(spectra_rig, "--frame-rate", "50", "--firmware", "2.17.0")
    baseline_id = spectra_rig.until("image")[-1].header["baseline"]
    assert spectra_rig.daemon.stop() == 0
    (baseline_file,) = Path(spectra_rig.settings["state_dir"]).rglob("baseline-*.json")
    baseline_file.unlink()

    spectra_rig.subscribe()
    spectra_rig.start_daemon()
    assert spectra_rig.until("image")[-1].header["baseline"] == baseline_id
    assert json.loads(baseline_file.read_text())["firmware"] == "2.17.0"
