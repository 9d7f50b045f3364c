"""Experiments through restarts, crashes, pauses and changed settings, as eitctl and a subscriber see them."""

import json
import shutil
import signal
import socket
import time
from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np
import pytest
from remote_rig import ask
from rig import PATIENCE_S, Json, Rig
from web_rig import serve


@pytest.fixture(autouse=True)
def quick(rig: Rig) -> None:
    rig.settings["imaging"] = {"method": "linear", "baseline_frames": 5}


def begin(rig: Rig, *options: str, scene: str = "spheroid", **variables: str) -> Json:
    """Returns the first image's header."""
    rig.start_emulator("--scene", scene, "--appear-at", "30", *options)
    rig.subscribe()
    rig.start_daemon(**variables)
    return rig.until("image")[-1].header


def restart(rig: Rig, number: int = signal.SIGTERM) -> None:
    rig.daemon.stop(number)
    rig.start_daemon()


def current_is_on(rig: Rig) -> bool:
    log = rig.emulator.log()
    return log.rfind("Measuring") > log.rfind("Stopped")


def spheroid_shows(rig: Rig) -> None:
    next(message for message in rig.messages() if message.topic == "image" and message.array.min() < -0.05)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_restart_keeps_the_experiment_its_baseline_and_its_numbers(rig: Rig, number: int) -> None:
    first = begin(rig)
    experiment = rig.status(lambda _: True)["experiment"]
    restart(rig, number)
    heard = rig.until("image", lambda header: header["run"] != first["run"])
    after = heard[-1].header
    before = [m.header for m in heard if m.topic == "raw" and m.header["run"] == first["run"]] or [first]
    assert after["baseline"] == first["baseline"]
    assert after["frame"] > before[-1]["frame"]
    assert after["elapsed_s"] > first["elapsed_s"]
    assert ("crash" in rig.daemon.log()) == (number == signal.SIGKILL)
    status = rig.status(lambda _: True)
    assert (status["experiment"], status["counters"]["baseline"]) == (experiment, 0)

    rig.daemon.stop()
    frames = [h5py.File(file)["raw/frame"][:] for file in sorted(Path(experiment["folder"]).glob("*.h5"))]
    assert np.all(np.diff(np.concatenate(frames).astype(int)) > 0)


def test_the_warm_state_survives_a_restart_and_a_damaged_one_does_no_harm(rig: Rig) -> None:
    rig.settings["imaging"]["method"] = "live"
    begin(rig)
    spheroid_shows(rig)
    iterations = 0
    while iterations < 1500:
        trained = rig.until("image")[-1]
        iterations += trained.header["iterations"]

    def first_difference() -> float:
        since_ns = time.time_ns()
        rig.start_daemon()
        first = rig.until("image", lambda header: header["published_ns"] > since_ns)[-1]
        rig.daemon.stop()
        return float(np.linalg.norm(first.array - trained.array))

    rig.daemon.stop()
    resumed = first_difference()
    warm = Path(rig.settings["state_dir"]) / "warm.cbor"
    warm.write_bytes(warm.read_bytes()[:1000])
    assert resumed < 0.5 * first_difference()


@pytest.mark.parametrize(("key", "value"), [("current_a", 0.0002), ("frequencies_hz", [10000, 30000, 50000, 70000])])
def test_settings_that_do_not_fit_the_baseline_make_it_wait(rig: Rig, key: str, value: object) -> None:
    first = begin(rig)
    old = rig.settings["source"][key]
    rig.settings["source"][key] = value
    restart(rig)
    status = rig.status(lambda header: header["state"] == "needs-baseline" and header["recording"]["recorded"] > 10)
    assert key in status["reason"]
    assert "eitctl baseline" in status["reason"]
    assert status["counters"]["imaged"] == status["counters"]["baseline"] == 0

    rig.settings["source"][key] = old
    restart(rig)
    assert rig.until("image")[-1].header["baseline"] == first["baseline"]

    rig.settings["source"][key] = value
    restart(rig)
    folder = rig.status(lambda header: header["state"] == "needs-baseline")["experiment"]["folder"]
    output = rig.folder / "out.h5"
    rig.start("eitlab", "reconstruct", folder, "--config", rig.config(), "--output", output).wait_for("Wrote")
    rig.done("baseline")
    assert rig.until("image")[-1].header["baseline"] != first["baseline"]

    rig.settings["source"][key] = old
    restart(rig)
    rig.status(lambda header: header["state"] == "needs-baseline")
    rig.done("baseline", "--restore")
    rig.status(lambda header: header["state"] == "imaging")


def test_a_corrected_orientation_keeps_the_baseline_and_a_damaged_baseline_is_not_replaced(rig: Rig) -> None:
    first = begin(rig)
    rig.settings["sensor"]["first_electrode_deg"] = 0
    restart(rig)
    assert rig.until("image", lambda header: header["run"] != first["run"])[-1].header["baseline"] == first["baseline"]
    assert "sensor.first_electrode_deg from unset to 0" in rig.daemon.log()
    (file,) = Path(rig.settings["state_dir"]).glob("recordings/*/baseline-*.json")
    rig.daemon.stop()
    file.write_text(file.read_text()[:500])
    for recording in file.parent.glob("*.h5"):
        recording.unlink()
    rig.start_daemon()
    assert "damaged" in rig.status(lambda header: header["state"] == "needs-baseline")["reason"]

    rig.daemon.stop()
    (Path(rig.settings["state_dir"]) / "state.json").write_text("{")
    assert "state.json is damaged" in rig.start_daemon().refusal()
    (Path(rig.settings["state_dir"]) / "state.json").unlink()
    rig.start_daemon().wait_for("no state.json")


def test_the_first_release_s_state_folder_opens(rig: Rig) -> None:
    shutil.copytree(Path(__file__).with_name("state-1"), rig.settings["state_dir"])
    rig.settings["sensor"]["electrodes"] = 8
    rig.settings["source"]["frequencies_hz"] = [10000]
    saved = json.loads((Path(rig.settings["state_dir"]) / "state.json").read_text())
    first = begin(rig)
    assert (first["baseline"], first["frame"] >= saved["next_frame"]) == (saved["baseline"], True)
    assert rig.status(lambda _: True)["experiment"]["name"] == "kept"
    assert [region["name"] for region in rig.until("trend")[-1].header["regions"]] == ["drawn"]
    control = f"ipc://{rig.settings['state_dir']}/control"
    assert "kept too" in [event["text"] for event in ask(control, b'{"command": "events"}')["events"]]
    trends = ask(control, json.dumps({"command": "trends", "to_s": saved["elapsed_s"]}).encode())
    assert [sum(region["count"]) > 0 for region in trends["regions"]] == [True, True]


def test_start_and_finish_bound_an_experiment(rig: Rig) -> None:
    unnamed = begin(rig, scene="empty")
    rig.done("start", "../µ 1/=A1", "--notes", "HeLa\npassage 4")
    named = rig.until("image", lambda header: header["baseline"] != unnamed["baseline"])[-1].header
    experiment = rig.status(lambda _: True)["experiment"]
    folder = Path(experiment["folder"])
    assert (experiment["name"], folder.parent) == ("../µ 1/=A1", Path(rig.settings["state_dir"]) / "recordings")
    assert (folder / "notes.txt").read_text() == "HeLa\npassage 4\n"
    assert "finish" in rig.refused("start", "second")

    assert "The current is off" in rig.done("finish")
    assert not current_is_on(rig)
    restart(rig, signal.SIGKILL)
    rig.status(lambda header: header["state"] == "finished" and header["counters"]["connections"] == 1)
    assert not current_is_on(rig)
    assert "eitctl start" in rig.refused("mark", "late")
    rig.done("check")
    assert "Took the baseline" in rig.done("start", "second")
    assert rig.until("image")[-1].header["baseline"] not in (unnamed["baseline"], named["baseline"])
    assert len(list(folder.parent.iterdir())) == 3


def test_a_baseline_over_cells_is_refused_unless_forced(rig: Rig) -> None:
    first = begin(rig)
    spheroid_shows(rig)
    assert "looks like a kill" in rig.refused("baseline")
    rig.done("start", "named late", "--keep-baseline")
    status = rig.status(lambda header: header["experiment"]["name"] == "named late")
    assert status["baseline"] == first["baseline"]
    assert "looks like a kill" in rig.refused("baseline")
    rig.done("baseline", "--force")
    erased = rig.until("image", lambda header: header["baseline"] != first["baseline"])[-1]
    assert erased.array.min() > -0.01
    rig.done("baseline", "--restore")
    spheroid_shows(rig)
    assert "no earlier baseline" in rig.refused("baseline", "--restore")


@pytest.mark.parametrize("interruption", ["pause", "crash"])
def test_an_interrupted_baseline_is_not_finished_over_the_cells(rig: Rig, interruption: str) -> None:
    rig.settings["imaging"]["baseline_frames"] = 100_000
    rig.start_emulator("--scene", "empty")
    rig.subscribe()
    rig.start_daemon()
    rig.until("raw")
    if interruption == "pause":
        assert "calls off the baseline" in rig.done("pause")
        rig.done("resume")
    else:
        assert "not complete" in rig.done("mark", "seeded")
        restart(rig, signal.SIGKILL)
    assert "called off" in rig.status(lambda header: header["state"] == "needs-baseline")["reason"]
    restart(rig)
    assert "no baseline" in rig.status(lambda header: header["state"] == "needs-baseline")["reason"]


def test_a_start_over_the_cells_is_refused_unless_forced_and_can_be_undone(rig: Rig) -> None:
    begin(rig)
    spheroid_shows(rig)
    assert "--keep-baseline" in rig.refused("start", "late")
    rig.done("pause")
    restart(rig)
    rig.status(lambda header: header["state"] == "paused")
    assert "no image to show that the well is empty" in rig.refused("start", "late")
    assert "--restore" in rig.done("start", "late", "--force")
    rig.done("baseline", "--restore")
    baseline = rig.status(lambda _: True)["baseline"]
    assert rig.until("image", lambda header: header["baseline"] == baseline)[-1].array.min() < -0.05


def test_a_mark_right_after_start_does_not_cancel_the_baseline(rig: Rig) -> None:
    rig.start_emulator("--scene", "empty")
    rig.subscribe("event")
    site = serve(rig)
    rig.event("baseline")
    for index in range(6):
        site.ask("finish")
        site.ask("start", name=f"run {index}")
        site.ask("mark", text="medium only")
        outcome = rig.until("event", lambda header: header["kind"] in ("baseline", "baseline-called-off"))
        assert outcome[-1].header["kind"] == "baseline"


def test_a_finished_experiment_keeps_its_images_and_its_baseline_through_a_restart(rig: Rig) -> None:
    first = begin(rig)
    rig.done("finish")
    restart(rig)
    status = rig.status(lambda header: header["run"] != first["run"] and header["baseline"])
    assert (status["state"], status["baseline"]) == ("finished", first["baseline"])
    request = json.dumps({"command": "image", "elapsed_s": status["elapsed_s"]}).encode()
    assert ask(f"ipc://{rig.settings['state_dir']}/control", request)["baseline"] == first["baseline"]
    rig.done("start", "next", "--keep-baseline")
    assert rig.until("image")[-1].header["baseline"] == first["baseline"]


def test_a_baseline_warns_of_drift(rig: Rig) -> None:
    rig.settings["imaging"]["baseline_frames"] = 20
    begin(rig, "--drift", "0.05", scene="empty")
    assert "Warning: The readings were still falling" in rig.done("start", "too early")


def test_a_mark_can_be_backdated_but_not_to_before_the_experiment(rig: Rig) -> None:
    begin(rig)
    rig.status(lambda header: header["elapsed_s"] > 1)
    rig.done("mark", "10 µM drug\n<3>added", "--ago", "1s")
    mark = rig.event("mark")
    assert mark["text"] == "10 µM drug\n<3>added"
    assert mark["published_ns"] - mark["time_ns"] >= 1e9
    assert "Mark: 10 µM drug <3>added" in rig.daemon.log()
    assert "before the experiment" in rig.refused("mark", "early", "--ago", "1h")

    rig.done("mark", "just in time")
    rig.daemon.stop(signal.SIGKILL)
    events = rig.folder / "events.csv"
    rig.start("eitlab", "export", rig.settings["state_dir"], "--events", events).wait_for("Wrote")
    assert "just in time" in events.read_text()


def test_a_pause_turns_the_current_off_and_survives_a_crash(rig: Rig) -> None:
    first = begin(rig)
    rig.done("pause")
    assert not current_is_on(rig)
    restart(rig, signal.SIGKILL)
    status = rig.status(lambda header: header["run"] != first["run"] and header["counters"]["connections"] == 1)
    assert (status["state"], status["counters"]["acquired"], current_is_on(rig)) == ("paused", 0, False)
    rig.done("resume")
    assert rig.until("image")[-1].header["baseline"] == first["baseline"]


def test_time_lapse_averages_bursts_which_the_unit_ends_by_itself(rig: Rig) -> None:
    rig.settings["source"] |= {"frame_rate": 50, "time_lapse": {"interval_s": 1, "burst_frames": 16}}
    begin(rig, "--snr-db", "40", scene="empty")
    bursts = [rig.until("raw")[-1] for _ in range(4)]
    assert all(b.header["frame"] == a.header["frame"] + 1 for a, b in pairwise(bursts))
    assert bursts[-1].header["elapsed_s"] - bursts[0].header["elapsed_s"] > 2

    while not current_is_on(rig):
        time.sleep(0.01)
    rig.daemon.stop(signal.SIGKILL)
    rig.emulator.wait_for(r"Stopped[^\n]*\n\Z")

    del rig.settings["source"]["time_lapse"]
    rig.start_daemon()
    single = [rig.until("raw", lambda header: header["run"] != bursts[0].header["run"])[-1] for _ in range(4)]
    noise = [np.std([m.array for m in messages], axis=0).mean() for messages in (single, bursts)]
    assert noise[0] / noise[1] == pytest.approx(4, rel=0.25)
    single_variance = np.var([m.array for m in single], axis=0, ddof=1).mean()
    assert np.mean(bursts[-1].header["burst"]["variance"]) == pytest.approx(single_variance, rel=0.25)


def test_a_short_circuit_in_one_frame_of_a_burst_is_left_out_and_named(rig: Rig) -> None:
    rig.settings["source"] |= {"frame_rate": 20, "time_lapse": {"interval_s": 0.5, "burst_frames": 8}}
    rig.settings["imaging"]["baseline_frames"] = 2
    first = begin(rig, scene="empty")
    assert rig.until("raw")[-1].header["burst"]["sound_frame_count"] == 8
    rig.daemon.stop()
    rig.start_emulator("--scene", "empty", "--fault", "shorted:3:0.19:0.21")
    rig.start_daemon()
    heard = rig.until("image", lambda header: header["run"] != first["run"])
    assert abs(heard[-1].array).max() < 0.03
    assert "3 (shorted), 4 (shorted)" in rig.daemon.wait_for("is the mean of .*")[0]
    burst = next(m.header["burst"] for m in heard if m.topic == "raw" and m.header["run"] != first["run"])
    assert burst["frame_count"] == 8
    assert 6 <= burst["sound_frame_count"] <= 7

    rig.daemon.stop()
    with h5py.File(max(Path(rig.settings["state_dir"]).glob("recordings/*/*.h5"))) as file:
        assert list(file["bursts/frame"]) == list(file["raw/frame"])
        assert {key: file["bursts"][key][0].tolist() for key in burst} == burst


def test_after_a_crash_the_current_can_be_turned_off(rig: Rig) -> None:
    begin(rig)
    assert rig.start("eitd", "--config", rig.config(), "--stop-instrument").process.wait(PATIENCE_S) == 1
    assert current_is_on(rig)
    rig.daemon.stop(signal.SIGKILL)
    assert current_is_on(rig)
    assert rig.start("eitd", "--config", rig.config(), "--stop-instrument").process.wait(PATIENCE_S) == 0
    assert not current_is_on(rig)


def test_another_instrument_is_refused_until_the_next_experiment(rig: Rig) -> None:
    begin(rig)
    rig.daemon.stop()
    rig.start_emulator("--scene", "empty", "--serial", "4321")
    rig.start_daemon()
    rig.status(lambda header: "serial number" in header["reason"])
    assert "Measuring" not in rig.emulator.log()
    rig.done("finish")
    rig.done("start", "next")
    rig.until("image")


def test_alarms_run_the_command_with_their_text_as_text(rig: Rig) -> None:
    log, trap = rig.folder / "alarms.log", rig.folder / "trap"
    name = "$(touch trap)"
    rig.settings["regions"] = [{"name": name, "x_mm": 2.8, "y_mm": 1.9, "radius_mm": 2.5}]
    rig.settings["alarms"] = {
        "command": f'cd {rig.folder} && echo "$EITD_ALARM $EITD_STATE $EITD_TEXT" | tee -a alarms.log',
        "no_data_s": 1,
        "trends": [{"region": name, "below": -0.005}],
    }
    begin(rig)
    rig.daemon.wait_for("trend-1 raised")
    rig.emulator.stop(signal.SIGKILL)
    rig.daemon.wait_for("no-data raised")
    assert name in log.read_text()
    assert not trap.exists()
    rig.status(lambda header: "no-data" in [alarm["name"] for alarm in header["alarms"]])


def test_the_alarm_command_is_in_nothing_that_users_share(rig: Rig) -> None:
    rig.settings["alarms"] = {"command": "true --token=SECRET-4711"}
    begin(rig)
    state_directory = Path(rig.settings["state_dir"])
    settings = ask(f"ipc://{state_directory}/control", b'{"command": "settings"}')["settings"]
    assert settings["alarms"] == {"command": "(hidden)"}
    rig.daemon.stop()
    files = [file for file in state_directory.rglob("*") if file.is_file()]
    assert [file for file in files if b"SECRET" in file.read_bytes()] == []

    # As release 0.2.0 recorded them.
    (recording,) = state_directory.glob("recordings/*/*.h5")
    with h5py.File(recording, "r+") as file:
        file.attrs["settings"] = json.dumps(rig.settings)
    report = rig.folder / "report.html"
    rig.start("eitlab", "export", recording, "--report", report).wait_for("Wrote")
    assert ("SECRET" in report.read_text(), "current_a" in report.read_text()) == (False, True)


def test_systemd_hears_ready_the_watchdog_and_stopping(rig: Rig) -> None:
    address = f"\0eitd-test-{time.time_ns()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address)
        manager.settimeout(PATIENCE_S)
        rig.start_daemon(NOTIFY_SOCKET="@" + address[1:])
        heard = ""
        while not all(word in heard for word in ("READY=1", "WATCHDOG=1", "STATUS=connecting: ")):
            heard += manager.recv(4096).decode() + "\n"
        rig.daemon.process.terminate()
        while "STOPPING=1" not in heard:
            heard += manager.recv(4096).decode()
        assert rig.daemon.process.wait(PATIENCE_S) == 0
