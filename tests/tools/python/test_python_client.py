"""eitd.Client against the daemon, which measures the emulator."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import zmq
from remote_rig import Link, free_endpoint, make_key, start_imaging, write_settings
from rig import PATIENCE_S, Program

import eitd

LATE_JOINER = Path(__file__).resolve().parents[3] / "tools/examples/late_joiner.py"


def test_a_local_client_commands_streams_reconnects_and_reads_the_open_recording(rig, caplog):
    rig.settings["state_dir"] = str(rig.folder / ("long" * 40))
    rig.settings["imaging"] |= {"method": "linear", "baseline_frames": 5, "grid": 32}
    rig.settings["recording"] = {"image_interval_s": 0}
    rig.start_emulator("--scene", "empty")
    rig.start_daemon().wait_for("Took the baseline")
    client = eitd.Client.from_settings(rig.config())

    with client.subscribe("event", timeout_s=PATIENCE_S) as events:
        client.request("mark", text="10 µM")
        assert next(event for event in events if event["kind"] == "mark")["text"] == "10 µM"
    assert list(events) == []
    assert client.request("mask").array.shape == (32, 32)
    with pytest.raises(eitd.RequestError, match="text"):
        client.request("mark")

    with client.subscribe("raw", timeout_s=PATIENCE_S) as messages:
        raw = next(messages)
        pipeline = eitd.Pipeline(
            eitd.Sensor.from_settings(rig.config()), eitd.Layout.from_header(raw.header), method="linear", grid=32
        )
        assert pipeline.gather_baseline((message.array for message in messages), max_count=3) == 3
        assert pipeline.process(next(messages).array).reliable

    with Link(client.endpoint) as link:
        linked_client = eitd.Client(link.endpoint, heartbeat_timeout_s=1.5)
        with linked_client.subscribe("image", timeout_s=PATIENCE_S) as images:
            next(images)
            link.cut()
            cut_frame = client.request("image")["frame"]
            assert next(image for image in images if image["frame"] > cut_frame + 5).array.shape == (4, 32, 32)
        link.cut()  # So that the relay selects on no socket while they close.
    assert "No heartbeat" in caplog.text

    experiment = eitd.open_experiment(client.request("status")["experiment"]["folder"])
    assert list(experiment.marks["text"]) == ["10 µM"]
    assert np.array_equal(experiment.voltages.sel(frame=raw["frame"]), raw.array.reshape(4, -1))
    with pytest.raises(eitd.InputError, match="stores their baseline"):
        eitd.reconstruct(experiment.voltages[-5:], experiment.sensor)

    client.request("finish")
    output = rig.folder / "out.h5"
    arguments = [experiment.path, "--config", rig.config(), "--output", output, "--frames", "10:15"]
    assert rig.start("eitlab", "reconstruct", *arguments).process.wait(PATIENCE_S) == 0
    images = eitd.reconstruct(experiment, frames=slice(10, 15)).images
    with xr.open_dataset(output, engine="h5netcdf") as expected:
        assert np.abs(images).max() > 0
        xr.testing.assert_allclose(images.reset_coords(drop=True), expected["images"], atol=1e-9)


def test_keys_decide_who_views_and_who_commands(rig):
    server, viewer, controller = (make_key(rig, name) for name in ("server", "viewer", "controller"))
    rig.settings["publish"]["request_endpoint"] = free_endpoint()
    rig.settings["control"] = {"endpoint": free_endpoint()}
    rig.settings["curve"] = {"key_file": server.file, "viewers": [viewer.public], "controllers": [controller.public]}
    start_imaging(rig)

    def connect(key):
        settings = {name: rig.settings[name] for name in ("sensor", "publish", "control")}
        settings["curve"] = {"key_file": key.file, "server_key": server.public}
        return eitd.Client.from_settings(write_settings(rig.folder / "client.json", settings))

    for client in (connect(viewer), eitd.Client.from_settings(rig.config())):
        assert client.request("settings")["grid"] == 32
        with client.subscribe("image", timeout_s=PATIENCE_S) as images:
            assert next(images).topic == "image"
    connect(controller).request("mark", text="allowed")
    with pytest.raises(ConnectionError, match="keys do not fit"):
        replace(connect(viewer), heartbeat_timeout_s=0.5).request("mark", text="refused")
    events = connect(viewer).request("events")["events"]
    assert [event["text"] for event in events if event["kind"] == "mark"] == ["allowed"]


def test_silence_is_an_error_that_says_whether_the_request_was_sent():
    with zmq.Context.instance().socket(zmq.ROUTER) as silent_server:
        endpoint = f"tcp://127.0.0.1:{silent_server.bind_to_random_port('tcp://127.0.0.1')}"
        with pytest.raises(TimeoutError, match="before you repeat it"):
            eitd.Client(control_endpoint=endpoint, reply_timeout_s=0.1).request("pause")
        client = eitd.Client(endpoint, heartbeat_timeout_s=0.05)
        with client.subscribe(timeout_s=0.1) as messages, pytest.raises(TimeoutError, match=r"0\.1 s"):
            next(messages)
    with pytest.raises(ValueError, match="no topic 'images'"):
        client.subscribe("images")


def test_a_plate_is_followed_by_well_and_opens_with_its_map(rig):
    rig.settings["imaging"] = {"method": "linear", "baseline_frames": 3, "grid": 32}
    rig.settings["source"] |= {"frequencies_hz": [10000], "frame_rate": 10}
    rig.settings["wells"] = [
        {"name": "A1", "first_channel": 1, "treatment": "dox", "dose": 0},
        {"name": "A10", "first_channel": 17, "treatment": "dox", "dose": 3, "sensor": {"diameter_mm": 16}},
    ]
    rig.start_emulator("--scene", "empty", "--ideal")
    rig.start_daemon().wait_for("Took the baseline")
    client = eitd.Client.from_settings(rig.config())
    command = [sys.executable, LATE_JOINER, client.endpoint, client.control_endpoint]
    example = Program(command, rig.folder / "example.log")
    rig.callback(example.stop)
    example.wait_for(r"(?s)15 mm wide.*\nframe \d+")
    for well in ("A1", "A10"):
        with client.subscribe("image", well=well, timeout_s=PATIENCE_S) as images:
            assert [next(images)["well"] for _ in range(3)] == [well] * 3
    client.request("mark", text="dosed", wells=["A10"])
    directory = client.request("status")["experiment"]["folder"]
    rig.daemon.stop()

    plate = eitd.open_experiment(directory)
    assert plate.marks[["well", "dose", "text"]].values.tolist() == [["A10", 3, "dosed"]]
    assert plate["A10"].sensor == eitd.Sensor.from_settings(rig.config(), "A10") != plate["A1"].sensor
    assert eitd.reconstruct(plate["A10"]).images["x_mm"][-1] == 7.75
    with pytest.raises(eitd.InputError, match="one of the wells"):
        eitd.Sensor.from_settings(rig.config())
