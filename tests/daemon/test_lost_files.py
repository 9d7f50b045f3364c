"""What the daemon restores when files of its state directory are moved, deleted, damaged or replaced by older ones."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from remote_rig import ask
from rig import Json, Rig
from web_rig import eventually


@pytest.fixture
def first_image(rig: Rig) -> Json:
    """The header of the first image of a daemon that has recorded some."""
    rig.settings["imaging"] = {"method": "linear", "baseline_frames": 5, "grid": 32}
    rig.settings["regions"] = [{"name": "left", "x_mm": -2, "y_mm": 0, "radius_mm": 2}]
    rig.start_emulator("--scene", "empty")
    rig.subscribe()
    rig.start_daemon()
    header = rig.until("image")[-1].header
    rig.status(lambda status: status["recording"]["recorded"] > 10)
    return header


def find_experiment_directory(rig: Rig) -> Path:
    (directory,) = Path(rig.settings["state_dir"]).glob("recordings/*Z-unnamed")
    return directory


def send_request(rig: Rig, command: str, **keys: object) -> Json:
    return ask(f"ipc://{rig.settings['state_dir']}/control", json.dumps({"command": command, **keys}).encode())


def wait_for_next_run(rig: Rig, topic: str, previous: Json) -> Json:
    return rig.until(topic, lambda header: header["run"] != previous["run"])[-1].header


@pytest.mark.parametrize("loss", ["moved", "deleted", "state directory moved"])
def test_a_lost_directory_raises_an_alarm_and_keeps_the_baseline(rig: Rig, first_image: Json, loss: str) -> None:
    directory = find_experiment_directory(rig)
    state_directory = Path(rig.settings["state_dir"])
    moved = (state_directory if loss == "state directory moved" else directory).rename(rig.folder / "elsewhere")
    if loss == "deleted":
        shutil.rmtree(moved, ignore_errors=True)
    rig.status(lambda status: "directory-lost" in [alarm["name"] for alarm in status["alarms"]])
    eventually(lambda: list(directory.glob("*.h5")) and (state_directory / "control").exists())
    eventually((directory / f"baseline-{first_image['baseline']}.json").exists)  # Another thread restores it.
    rig.done("mark", "still reachable")
    assert "Another eitd" in rig.start("eitd", "--config", rig.config()).refusal()

    rig.daemon.stop()
    rig.start_daemon()
    assert wait_for_next_run(rig, "image", first_image)["baseline"] == first_image["baseline"]


@pytest.mark.parametrize("loss", ["damaged", "directory renamed"])
def test_the_baseline_is_recovered_from_a_recording_if_it_fits(rig: Rig, first_image: Json, loss: str) -> None:
    rig.daemon.stop()
    (file,) = find_experiment_directory(rig).glob("baseline-*.json")
    expected = json.loads(file.read_text())
    if loss == "damaged":
        file.write_text("{")
    else:
        file.parent.rename(file.parent.with_name("renamed"))

    rig.settings["source"]["gain"] = 10
    rig.start_daemon()
    rig.status(lambda status: status["state"] == "needs-baseline")
    rig.daemon.stop()

    del rig.settings["source"]["gain"]
    rig.start_daemon()
    assert wait_for_next_run(rig, "image", first_image)["baseline"] == first_image["baseline"]
    recovered = json.loads(file.read_text())
    assert recovered == expected | {"elapsed_s": recovered["elapsed_s"]}
    assert 0 < recovered["elapsed_s"] <= expected["elapsed_s"]


def test_deleted_sockets_are_made_again(rig: Rig, first_image: Json) -> None:
    sockets = [Path(rig.settings["state_dir"], name) for name in ("control", "stream")]
    for socket in sockets:
        socket.unlink()
    eventually(lambda: all(socket.exists() for socket in sockets))
    rig.done("mark", "reachable")
    assert first_image["baseline"] in rig.done("status", "--json")


@pytest.mark.parametrize("damage", ["deleted while running", "deleted", "index", "flipped bit", "truncated", "events"])
def test_a_damaged_history_is_rebuilt_from_the_recordings(rig: Rig, first_image: Json, damage: str) -> None:
    rig.done("mark", "dosed")
    history = find_experiment_directory(rig) / "history"
    if damage == "deleted while running":
        history.rename(rig.folder / "trash")
    else:
        rig.daemon.stop()
        points = (history / "1.0").read_bytes()
        match damage:
            case "deleted":
                shutil.rmtree(history)
            case "index":
                (history / "index.json").write_text("{")
            case "flipped bit":
                (history / "1.0").write_bytes(points[:200] + bytes([points[200] ^ 1]) + points[201:])
            case "truncated":
                (history / "1.0").write_bytes(points[: len(points) // 2])
            case "events":
                (history / "events.jsonl").unlink()
        rig.start_daemon()
    rig.daemon.wait_for("Rebuilt the history")
    rig.status(lambda status: status["state"] == "imaging")
    rig.done("pause")
    (region,) = send_request(rig, "trends", regions=["left"], points=10000)["regions"]
    marks = [event["text"] for event in send_request(rig, "events")["events"] if event["kind"] == "mark"]
    rig.daemon.stop()

    recordings = [h5py.File(file) for file in sorted(history.parent.glob("*.h5"))]
    expected_s = np.concatenate([file["trends/elapsed_s"][:] for file in recordings if "trends" in file])
    actual_s = [time_s for time_s, count in zip(region["elapsed_s"], region["count"], strict=True) if count]
    # The worker may have finished one more frame set after the request.
    assert len(expected_s) - 3 <= len(actual_s) <= len(expected_s)
    assert actual_s == pytest.approx(expected_s[: len(actual_s)], abs=1e-3)
    assert (marks, actual_s[0]) == (["dosed"], pytest.approx(first_image["elapsed_s"], abs=1e-3))


def test_a_sound_history_is_kept_when_its_recordings_are_moved_away(rig: Rig, first_image: Json) -> None:
    rig.daemon.stop()
    directory = find_experiment_directory(rig)
    for recording in directory.glob("*.h5"):
        recording.rename(rig.folder / recording.name)
    rig.start_daemon()
    rig.status(lambda status: status["run"] != first_image["run"] and status["uptime_s"] > 2)
    assert send_request(rig, "trends")["first_s"] == pytest.approx(first_image["elapsed_s"], abs=1e-3)
    assert "Rebuilt" not in rig.daemon.log()


@pytest.mark.parametrize("evidence", ["counter", "recordings"])
def test_frame_numbers_do_not_repeat_after_an_older_state_is_restored(
    rig: Rig, first_image: Json, evidence: str
) -> None:
    rig.daemon.stop()
    state_directory = Path(rig.settings["state_dir"])
    restored_names = ["state.json"] if evidence == "counter" else ["state.json", "frame-counter"]
    backup = {name: (state_directory / name).read_bytes() for name in restored_names}
    rig.settings["recording"] = {"enabled": evidence == "recordings"}
    rig.start_daemon()
    second = wait_for_next_run(rig, "image", first_image)
    rig.daemon.stop()
    for name, content in backup.items():
        (state_directory / name).write_bytes(content)
    rig.start_daemon()
    heard = rig.until("raw", lambda header: header["run"] != second["run"])
    frames = [second["frame"]] + [message.header["frame"] for message in heard if message.topic == "raw"]
    assert frames[-1] > max(frames[:-1])
