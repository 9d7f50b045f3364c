"""Instrument and link faults, injected by the emulator and seen from the daemon's stream."""

import os
import signal
import subprocess
import termios
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import numpy.typing as npt
import pytest
from rig import PATIENCE_S, Json, Rig, free_port, resistive_spot

# Where the emulator puts its spheroid, in sensor radii.
SPHEROID = 0.37 + 0.25j


def start(rig: Rig, *options: str | Path, pty: bool = False, **told: object) -> None:
    """`told` is what the daemon's settings say of the sensor, where they differ from the emulator's."""
    rig.settings["imaging"] = {"baseline_frames": 5, "method": "linear"} | rig.settings["imaging"]
    rig.start_emulator(*options, pty=pty)
    rig.settings["sensor"].update(told)
    rig.subscribe()
    rig.start_daemon()


@pytest.fixture
def sciospec(rig: Rig) -> Rig:
    rig.settings["source"] |= {"frame_rate": 50, "frequencies_hz": [10000]}
    rig.settings["imaging"] = {}
    return rig


@pytest.fixture
def spectra(rig: Rig) -> Rig:
    rig.settings["source"] = {"driver": "spectra", "port": "none"}
    rig.settings["imaging"] = {}
    return rig


def counters_when(rig: Rig, wanted: Callable[[Json], bool]) -> Json:
    return dict(rig.until("status", lambda header: wanted(header["counters"]))[-1].header["counters"])


def await_reason(rig: Rig, words: str) -> str:
    return str(rig.until("status", lambda header: words in header["reason"])[-1].header["reason"])


def await_new_image(rig: Rig) -> None:
    frame = rig.until("raw")[-1].header["frame"]
    rig.until("image", lambda header: header["frame"] >= frame)


def assert_shows_spheroid(image: npt.NDArray[Any], place: complex = SPHEROID) -> None:
    assert abs(resistive_spot(image) - place) < 0.1
    assert image.min() < -0.1
    assert image.max() < -image.min()


def test_a_unit_that_is_already_streaming_gives_only_whole_frame_sets(sciospec: Rig) -> None:
    start(sciospec, "--scene", "empty", "--streaming", "--channels", "64", pty=True)
    counters = counters_when(sciospec, lambda c: c["imaged"] > 0)
    assert (counters["damaged"], counters["unusable"], counters["connections"]) == (0, 0, 1)


def test_holdups_and_damaged_bytes_are_counted(sciospec: Rig) -> None:
    glitches = ["holdup:10", "lookalike:12", "lose:14", "double:16", "flip:18"]
    start(sciospec, "--scene", "empty", *(f"--glitch={glitch}" for glitch in glitches))
    messages = sciospec.until("status", lambda header: header["counters"]["acquired"] > 25)
    counters = messages[-1].header["counters"]
    assert (counters["holdups"], counters["damaged"], counters["connections"]) == (1, 3, 1)
    assert counters["bad_bytes"] > 0
    messages += sciospec.until("image", lambda header: header["frame"] > 25)
    assert max(np.abs(message.array).max() for message in messages if message.topic == "image") < 0.05


def test_a_rebooted_unit_is_set_up_again(sciospec: Rig) -> None:
    start(sciospec, "--scene", "empty", "--glitch", "forget:10")
    counters_when(sciospec, lambda c: c["connections"] == 2)
    await_new_image(sciospec)
    assert "0.0001 A" in sciospec.emulator.log().splitlines()[-1]


@pytest.mark.parametrize("glitch", ["forget:4", "reboot:4:0.1"])
def test_a_unit_that_reboots_between_bursts_never_runs_on_its_default_current(sciospec: Rig, glitch: str) -> None:
    sciospec.settings["source"]["time_lapse"] = {"interval_s": 0.3, "burst_frames": 2}
    start(sciospec, "--scene", "empty", "--glitch", glitch)
    sciospec.until("raw", lambda header: header["frame"] >= 3)
    starts = [line for line in sciospec.emulator.log().splitlines() if "Current on" in line]
    assert len(starts) >= 4
    assert all("0.0001 A" in line and "a burst of 2" in line for line in starts)


def test_a_unit_that_is_slower_than_it_says_is_imaged_at_its_true_rate(sciospec: Rig) -> None:
    sciospec.settings["source"]["frame_rate"] = 1
    sciospec.settings["imaging"]["baseline_frames"] = 1
    start(sciospec, "--scene", "empty", "--stretch", "2")
    status = sciospec.until("status", lambda header: header["counters"]["imaged"] > 0)[-1].header
    assert 0.3 < status["frame_rate"] < 0.75
    assert (status["counters"]["damaged"], status["counters"]["connections"]) == (0, 1)


def test_a_port_that_returns_under_another_name_is_found_and_a_stranger_is_left_alone(sciospec: Rig) -> None:
    start(sciospec, "--scene", "empty", "--glitch", "rename:20:2", pty=True)
    sciospec.until("event", lambda header: header["kind"] == "disconnected")
    before_s = sciospec.daemon.cpu_s()
    master, stranger = os.openpty()
    sciospec.callback(os.close, master)
    sciospec.callback(os.close, stranger)
    untouched = termios.tcgetattr(stranger)
    (sciospec.folder / "tty").symlink_to(os.ttyname(stranger))
    sciospec.emulator.wait_for("Listening at .*tty1")
    assert sciospec.daemon.cpu_s() - before_s < 0.5, "A busy loop"

    await_new_image(sciospec)
    assert "serial/by-id" in sciospec.daemon.log()
    assert termios.tcgetattr(stranger) == untouched
    os.set_blocking(master, False)
    with pytest.raises(BlockingIOError):
        os.read(master, 1)


@pytest.mark.parametrize(
    ("glitch", "error", "remedy"),
    [("held", "Device or resource busy", "Another program"), ("denied", "Permission denied", "dialout")],
)
def test_a_port_that_is_held_or_denied_is_explained(sciospec: Rig, glitch: str, error: str, remedy: str) -> None:
    (closed := sciospec.folder / "closed").touch(0)
    if glitch == "denied" and os.access(closed, os.R_OK):
        pytest.skip("Root opens anything")
    start(sciospec, "--scene", "empty", "--glitch", f"{glitch}:10:1000", pty=True)
    assert remedy in await_reason(sciospec, error)


def test_two_daemons_do_not_share_a_tcp_port(sciospec: Rig) -> None:
    start(sciospec, "--scene", "empty")
    first = sciospec.daemon
    sciospec.until("raw")
    sciospec.settings["source"]["port"] = sciospec.settings["source"]["port"].replace("127.0.0.1", "localhost")
    sciospec.settings |= {"publish": {"endpoint": f"tcp://127.0.0.1:{free_port()}"}, "state_dir": "other"}
    sciospec.subscribe("raw")
    sciospec.start_daemon().wait_for("Another program holds it")
    assert "Current off" not in sciospec.emulator.log()
    first.stop(signal.SIGKILL)
    sciospec.until("raw")


def test_sensor_settings_fix_a_quarter_turn_and_swapped_wires(sciospec: Rig) -> None:
    """The emulator is wired like this; a daemon that is told only of the wires sees the spheroid turned."""
    sciospec.settings["sensor"] |= {
        "first_electrode_deg": 0,
        "channel_map": [1, 2, 3, 9, 5, 6, 7, 8, 4, *range(10, 17)],
    }
    start(sciospec, "--scene", "spheroid", "--appear-at", "10", first_electrode_deg=90)
    assert_shows_spheroid(sciospec.until("image", lambda h: h["frame"] >= 10)[-1].array[0], 1j * SPHEROID)
    sciospec.daemon.stop()
    sciospec.settings["sensor"]["first_electrode_deg"] = 0
    sciospec.settings["state_dir"] = "other"
    start(sciospec, "--scene", "spheroid", "--appear-at", "10")
    assert_shows_spheroid(sciospec.until("image", lambda h: h["frame"] >= 10)[-1].array[0])


def test_unpaced_frames_with_random_glitches_add_up(sciospec: Rig) -> None:
    start(sciospec, "--scene", "empty", "--unpaced", "--glitch", "lose:~50", "--glitch", "flip:~50")
    counters = counters_when(sciospec, lambda c: c["acquired"] > 1000)
    assert 0.02 < counters["damaged"] / counters["acquired"] < 0.06


def test_a_spectra_shows_the_spheroid(spectra: Rig) -> None:
    """It streams whether or not anyone listens, so the daemon is there first."""
    spectra.settings["imaging"] = {"baseline_frames": 3, "method": "live"}
    spectra.settings["source"]["port"] = str(spectra.folder / "tty")
    spectra.subscribe()
    spectra.start_daemon()
    await_reason(spectra, "No such file")
    spectra.start_emulator("--frame-rate", "20", "--scene", "spheroid", "--appear-at", "40", pty=True)
    messages = spectra.until("image", lambda header: header["frame"] >= 45)
    assert_shows_spheroid(messages[-1].array[0])
    assert messages[-1].header["bad_electrodes"] == []
    raw = next(message for message in messages if message.topic == "raw")
    assert (raw.header["table"], raw.array.shape) == ("opposite-magnitudes", (1, 16, 12))
    assert raw.array.real.min() > 0


@pytest.mark.parametrize(
    ("glitch", "words"), [("mode:5:1000", "32 values where 192 are expected"), ("failed:~1", "FAILED Impedance")]
)
def test_the_status_says_why_a_spectra_gives_no_image(spectra: Rig, glitch: str, words: str) -> None:
    start(spectra, "--scene", "empty", "--frame-rate", "20", "--glitch", glitch)
    await_reason(spectra, words)


def test_a_spectras_missing_values_leave_no_trace(spectra: Rig) -> None:
    start(spectra, "--scene", "empty", "--frame-rate", "50", "--glitch", "zero:~4", "--glitch", "overflow:~4")
    messages = spectra.until("status", lambda header: header["counters"]["imaged"] > 20)
    assert any(not message.array.all() for message in messages if message.topic == "raw")
    assert messages[-1].header["counters"]["unusable"] == 0
    assert max(np.abs(message.array).max() for message in messages if message.topic == "image") < 0.05


@pytest.mark.parametrize(("faults", "code", "words"), [([], 0, "All is well"), (["--fault", "lifted:5"], 1, "lifted")])
def test_check_works_with_a_spectra(spectra: Rig, faults: list[str], code: int, words: str) -> None:
    start(spectra, "--scene", "empty", "--frame-rate", "50", *faults)
    spectra.until("raw")
    result = spectra.control("check")
    assert (result.returncode, words in result.stdout) == (code, True), result.stdout + result.stderr
    lifted = [int(line.split()[0]) for line in result.stdout.splitlines() if "lifted:" in line]
    assert lifted == ([5, 13] if faults else [])


def test_check_does_not_wait_for_a_time_lapse(sciospec: Rig) -> None:
    sciospec.settings["source"]["time_lapse"] = {"interval_s": 3600, "burst_frames": 5}
    sciospec.settings["imaging"]["baseline_frames"] = 1
    start(sciospec, "--scene", "empty")
    sciospec.until("raw")
    result = sciospec.control("check")
    assert "All is well" in result.stdout, result.stderr


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ({"current_a": 0.0001}, "firmware fixes it"),
        ({"frequencies_hz": [10000, 12000]}, "in steps of 5000"),
        ({"frequencies_hz": [40000]}, "to 35000 Hz"),
        ({"amplitude_mv": 801}, "from 50 to 800"),
        ({"switch_type": "reed"}, "firmware fixes it"),
        ({"drive_skip": 0}, "opposite electrodes"),
        ({"time_lapse": {"interval_s": 60}}, "cannot turn its current off"),
        ({"driver": "zmq", "port": "tcp://127.0.0.1:1", "frame_rate": 5}, "other daemon's settings"),
    ],
)
def test_settings_that_a_driver_cannot_honour_are_refused(spectra: Rig, setting: Json, reason: str) -> None:
    spectra.settings["source"] |= setting
    assert reason in spectra.start("eitctl", "--config", spectra.config(), "status").refusal()


@pytest.mark.parametrize("glitch", ["unplug", "failed:3", "lose:~0", "unplug:3:-1", "rename:3"])
def test_the_emulator_refuses_a_glitch_that_cannot_happen(rig: Rig, glitch: str) -> None:
    arguments = ["emulate", "sciospec", "--listen", "tcp://127.0.0.1:0", "--glitch", glitch]
    assert "glitch" in rig.start("eitlab", *arguments).refusal()


def test_a_web_page_is_no_recording(rig: Rig) -> None:
    page = rig.folder / "day1.h5"
    page.write_text("<!DOCTYPE html>\n<html><body>Not found</body></html>\n")
    message = rig.start("eitlab", "emulate", "sciospec", "--listen", "tcp://127.0.0.1:0", "--replay", page).refusal()
    assert "day1.h5" in message


def test_a_spectra_log_is_reconstructed_and_replayed(spectra: Rig) -> None:
    spectra.start_emulator("--unpaced", "--scene", "spheroid", "--appear-at", "5", pty=True)
    log = spectra.folder / "capture.txt"
    with open(os.open(spectra.folder / "tty", os.O_RDONLY | os.O_NOCTTY), "rb") as port:
        log.write_bytes(b"".join(port.readline() for _ in range(11)))
    spectra.emulator.stop()

    spectra.settings["imaging"] = {"baseline_frames": 5, "method": "linear"}
    output = spectra.folder / "out.h5"
    command = [spectra.bin_dir / "eitlab", "reconstruct", log, "--config", spectra.config(), "--output", output]
    assert "Spectra log" in subprocess.check_output(command, text=True, timeout=PATIENCE_S)
    with h5py.File(output) as images:
        assert_shows_spheroid(images["images"][9, 0])

    start(spectra, "--replay", log, "--frame-rate", "50")
    ohms = np.array([line.partition(":")[2].split(",")[:-1] for line in log.read_text().splitlines()[1:]], float)
    assert np.abs(ohms / 1.5 - 1000 * spectra.until("raw")[-1].array.real.ravel()).max(axis=1).min() < 0.01


def test_ports_needs_no_settings(bin_dir: Path) -> None:
    result = subprocess.run([bin_dir / "eitctl", "ports"], capture_output=True, text=True, check=True)
    assert '"driver"' in result.stdout or "No serial port looks like an instrument" in result.stdout
