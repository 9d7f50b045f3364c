"""One daemon with several wells, as a subscriber, a script and Prometheus see it."""

import json
import shutil
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families
from rig import Rig, free_port
from web_rig import serve

NAMES = ["A1", "A10", "B2"]


@pytest.fixture(autouse=True)
def plate_settings(rig):
    rig.settings["imaging"] = {"method": "linear", "baseline_frames": 5, "grid": 32}
    rig.settings["source"] |= {"frequencies_hz": [10000, 50000], "frame_rate": 10}
    rig.settings["wells"] = [
        {"name": "A1", "first_channel": 17, "treatment": "drug", "dose": 0},
        {"name": "A10", "first_channel": 1, "treatment": "drug", "dose": 3, "dose_unit": "uM"},
        {"name": "B2", "first_channel": 49},
    ]


def start_plate(rig, *options):
    rig.start_emulator("--scene", "empty", "--ideal", *options)
    rig.subscribe("status", "event")
    return serve(rig)


def wait_for_states(rig, **expected):
    return rig.status(
        lambda status: {well["well"]: well["state"] for well in status["wells"]}.items() >= expected.items()
    )


def wait_for_images(rig, names=NAMES):
    return rig.status(lambda status: all(w["counters"]["imaged"] for w in status["wells"] if w["well"] in names))


def get_baselines(status):
    return {well["well"]: well["baseline"] for well in status["wells"]}


def read_marks(directory):
    marks = []
    for path in sorted(directory.glob("*.h5")):
        with h5py.File(path) as file:
            events = zip(file["events/kind"].asstr(), file["events/text"].asstr(), strict=True)
            marks += [text for kind, text in events if kind == "mark"]
    return marks


def read_plate_map(directory):
    return {well.pop("name"): well for well in json.loads((directory / "plate.json").read_text())["wells"]}


def test_each_well_has_its_own_health_topics_metrics_and_recording(rig):
    site = start_plate(rig, "--fault", "dry:49", "--fault", "lifted:21")
    status = rig.status(lambda status: status["state"] == "imaging" and status["wells"][2]["state"] == "stalled")
    wells = {well["well"]: well for well in status["wells"]}
    assert status["reason"].startswith("Well B2: ")
    assert (wells["A1"]["bad_electrodes"], wells["A10"]["bad_electrodes"]) == ([5], [])
    assert wells["A10"]["counters"]["damaged"] == wells["B2"]["counters"]["imaged"] == 0
    assert status["counters"]["acquired"] == sum(well["counters"]["acquired"] for well in wells.values())

    assert "baseline-refused" in [event["kind"] for event in site.ask("events", well="B2")["events"]]

    rig.subscribe("well/A1/")
    messages = rig.until("well/A1/status") + rig.until("well/A1/status")
    assert {message.header["well"] for message in messages} == {"A1"}
    assert set(np.diff([message.header["seq"] for message in messages if message.topic == "well/A1/image"])) == {1}
    rig.subscribe("image")
    assert {rig.until("image")[-1].header["well"] for _ in range(8)} == {"A1", "A10"}

    families = {each.name: each for each in text_string_to_metric_families(site.fetch("/metrics").body.decode())}
    assert {s.labels["well"]: s.value for s in families["eitd_imaging"].samples} == {"A1": 1, "A10": 1, "B2": 0}
    assert site.ask("image", well="a10")["well"] == "A10"
    assert "A1, A10, B2" in site.ask("image")["error"]
    assert "A1, A10, B2" in site.ask("trends", well="C3")["error"]

    site.ask("mark", text="for all")
    site.ask("mark", text="for one", wells=["A10"])
    assert "C3" in site.ask("mark", text="for none", wells=["A1", "C3"])["error"]
    rig.daemon.stop()
    directory = Path(status["experiment"]["folder"])
    assert [read_marks(directory / name) for name in NAMES] == [["for all"], ["for all", "for one"], ["for all"]]
    with h5py.File(next((directory / "A1").glob("*.h5"))) as file:
        assert file.attrs["well"] == "A1"


def test_baselines_and_the_plate_map_survive_a_kill_and_a_new_well_takes_no_baseline_unasked(rig):
    added_well = rig.settings["wells"][2]
    rig.start_emulator("--scene", "empty", "--ideal")
    rig.settings["wells"].remove(added_well)
    rig.subscribe("status", "event")
    site = serve(rig)
    status = wait_for_images(rig)
    first = get_baselines(status)
    directory = Path(status["experiment"]["folder"])
    assert read_plate_map(directory)["A10"] == {"treatment": "drug", "dose": 3, "dose_unit": "µM", "exclude_reason": ""}

    site.ask("mark", text="seeded", well="A10")
    assert site.ask("baseline")["error"].startswith("Well A10: The experiment is under way")
    assert "Taking" in site.ask("baseline", wells=["A1"])["text"]
    second = get_baselines(rig.status(lambda status: get_baselines(status)["A1"] != first["A1"]))
    assert second["A10"] == first["A10"]
    site.ask("set-plate-map", csv="\ufeffWell;Treatment;Dose (µM)\r\na10;=other;0,5\r\n")
    site.ask("exclude", well="A1", reason="a bubble")
    assert "Z9" in site.ask("set-plate-map", wells=[{"name": "A1", "dose": 7}, {"name": "Z9"}])["error"]

    rig.daemon.stop(signal.SIGKILL)
    rig.settings["wells"].append(added_well)
    serve(rig)
    status = wait_for_states(rig, A1="imaging", A10="imaging", B2="needs-baseline")
    assert get_baselines(status) == second | {"B2": ""}
    expected_map = {
        "A1": {"treatment": "drug", "dose": 0, "dose_unit": "", "exclude_reason": "a bubble"},
        "A10": {"treatment": "=other", "dose": 0.5, "dose_unit": "µM", "exclude_reason": ""},
        "B2": {"treatment": "", "dose": None, "dose_unit": "", "exclude_reason": ""},
    }
    assert read_plate_map(directory) == expected_map

    # After the finish, a dose is for the next experiment, and an exclusion for this one.
    site.ask("finish")
    site.ask("set-plate-map", wells=[{"name": "A10", "treatment": "next", "dose": 9}])
    site.ask("exclude", well="A10", reason="infected")
    expected_map["A10"]["exclude_reason"] = "infected"
    assert read_plate_map(directory) == expected_map
    site.ask("start", name="next")
    next_map = read_plate_map(Path(site.ask("status")["experiment"]["folder"]))
    assert (next_map["A10"]["dose"], next_map["A10"]["exclude_reason"]) == (9, "")

    wait_for_states(rig, A1="imaging", A10="imaging", B2="imaging")
    assert "no recording" in site.ask("baseline", recording=str(directory))["error"]  # B2 never had a baseline.
    assert "first_channel" in site.ask("baseline", well="A1", recording=str(directory / "A10"))["error"]
    assert "Took" in site.ask("baseline", well="A10", recording=str(directory))["text"]
    status = site.ask("status", well="A10")
    imported = json.loads((Path(status["experiment"]["folder"]) / f"baseline-{status['baseline']}.json").read_text())
    assert imported["volts"] == json.loads((directory / "A10" / f"baseline-{first['A10']}.json").read_text())["volts"]


def test_a_lost_instrument_costs_the_others_nothing_and_raises_one_alarm(rig, tmp_path):
    wells = rig.settings.pop("wells")
    rig.settings["source"]["time_lapse"] = {"interval_s": 0.3, "burst_frames": 2}
    rig.start_emulator("--scene", "empty", "--ideal")
    wells[2] |= {"port": rig.settings["source"]["port"], "first_channel": 1}
    lost = rig.start_emulator("--scene", "empty", "--ideal", "--serial", "7")
    log = tmp_path / "alarms"
    rig.settings |= {"wells": wells, "alarms": {"no_data_s": 1, "command": f'echo "$EITD_ALARM $EITD_WELL" >>{log}'}}
    rig.subscribe("status", "event")
    rig.start_daemon()
    wait_for_images(rig)
    lost.stop(signal.SIGKILL)
    before = rig.status(lambda status: {alarm["well"] for alarm in status["alarms"]} == {"A1", "A10"})
    after = rig.status(
        lambda status: status["wells"][2]["counters"]["imaged"] > before["wells"][2]["counters"]["imaged"]
    )
    assert [well["state"] for well in after["wells"]] == ["connecting", "connecting", "imaging"]
    assert after["wells"][2]["counters"]["connections"] == 1
    rig.status(lambda _: log.exists() and "A10" in log.read_text())
    assert "no-data A1, A10\n" in log.read_text()
    (alarm,) = [line for line in rig.control("status").stdout.splitlines() if line.startswith("ALARM")]
    assert alarm.endswith("(A1, A10)")


def test_another_daemon_takes_one_well(rig, tmp_path):
    start_plate(rig, "--fault", "lifted:52")
    (tmp_path / "relay").mkdir()
    with Rig(rig.bin_dir, tmp_path / "relay") as relay:
        relay.settings["imaging"] = rig.settings["imaging"]
        relay.settings["source"] = {"driver": "zmq", "port": rig.settings["publish"]["endpoint"]}
        assert "source.well" in relay.start_daemon().refusal()
        relay.settings["source"]["well"] = "B2"
        relay.subscribe("image")
        relay.start_daemon()
        assert relay.until("image")[-1].header["bad_electrodes"] == [4]


def test_a_running_experiment_without_wells_is_not_turned_into_a_plate(rig):
    shutil.copytree(Path(__file__).parent / "state-1", rig.settings["state_dir"])
    state_file = Path(rig.settings["state_dir"]) / "state.json"
    before = state_file.read_text()
    rig.settings["source"]["port"] = f"tcp://127.0.0.1:{free_port()}"
    assert "is running without `wells`" in rig.start_daemon().refusal()
    assert state_file.read_text() == before


def test_the_frozen_state_directory_of_a_plate_opens(rig):
    shutil.copytree(Path(__file__).parent / "state-2", rig.settings["state_dir"])
    saved = json.loads((Path(rig.settings["state_dir"]) / "state.json").read_text())
    rig.settings["sensor"]["electrodes"] = 8
    rig.settings["source"]["frequencies_hz"] = [10000]
    rig.settings["wells"] = [
        {"name": "A1", "first_channel": 1, "treatment": "drug", "dose": 0},
        {"name": "A2", "first_channel": 17},
    ]
    site = start_plate(rig)
    status = wait_for_images(rig)
    assert status["experiment"]["name"] == "kept"
    assert get_baselines(status) == {name: well["baseline"] for name, well in saved["wells"].items()}
    assert [(well["dose"], well["exclude_reason"]) for well in site.ask("plate")["wells"]] == [(0, ""), (3, "a bubble")]
    assert [mark["text"] for mark in site.ask("marks", well="A2")["marks"]] == ["kept too"]
