"""Spheroids and fit quality, from the instrument's bytes to the stream, the requests and the metrics."""

import json
import threading
from itertools import count
from pathlib import Path

import numpy as np
import pytest
import zmq
from prometheus_client.parser import text_string_to_metric_families
from remote_rig import free_endpoint
from rig import WELL_SENSOR, Message, Rig
from web_rig import eventually, serve


def test_a_spheroid_is_published_kept_and_in_the_metrics(rig: Rig) -> None:
    rig.settings["sensor"] = WELL_SENSOR
    rig.settings["alarms"] = {"trends": [{"quantity": "diameter_mm", "above": 1}]}
    rig.start_emulator("--scene", "spheroid", "--appear-at", "40")
    rig.subscribe()
    site = serve(rig)
    assert "diameter_mm of spheroid" in rig.event("alarm")["text"]
    messages = rig.until("image") + rig.until("spheroids")
    image, trend, fit = ([m.header for m in messages if m.topic == t][-1] for t in ("image", "trend", "spheroids"))
    assert image["frame"] == trend["frame"] == fit["frame"]
    assert image["misfit"] == trend["misfit"] == fit["misfit"] > 0
    assert (image["reliable"], fit["well"], len(trend["uniform_level"])) == (True, "", 4)
    (spheroid,) = fit["spheroids"]
    assert spheroid["kind"] == "spheroid"
    assert [spheroid["x_mm"], spheroid["y_mm"]] == pytest.approx([0.37 * 7.5, 0.25 * 7.5], abs=0.3)
    assert spheroid["diameter_mm"] == pytest.approx(1.4, rel=0.12)
    assert np.shape(spheroid["moment_mm3"]) == (4, 2)
    assert "reliable, misfit" in rig.done("status")

    rig.done("pause")
    eventually(lambda: site.ask("status")["counters"]["pending"] == 0)
    (latest,) = site.ask("spheroids")["spheroids"]
    families = text_string_to_metric_families(site.fetch("/metrics").body.decode())
    samples = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert samples["eitd_spheroid_diameter_millimeters", str(latest["id"])] == pytest.approx(latest["diameter_mm"])
    assert (samples["eitd_reliable",], samples["eitd_objects", "spheroid"]) == (1, 1)
    assert site.fetch("/export/spheroids", {}).body.count(b"\n") > 1

    rig.daemon.stop()
    history = serve(rig).ask("trends", spheroids=True, uniform_level=True, points=10000)
    track = next(track for track in history["spheroids"] if track["id"] == latest["id"])
    assert track["diameter_mm"]["mean"][-1] == pytest.approx(latest["diameter_mm"])
    assert len(history["uniform_level"][0]["value"]) == 4


def test_a_half_millimetre_spheroid_through_the_serial_port_is_an_object_without_an_area(
    rig: Rig, data_dir: Path
) -> None:
    case = data_dir / "wells" / "snapshot-03"
    rig.settings |= json.loads((case.parent / "well.json").read_text())
    rig.settings["source"]["frequencies_hz"] = [10000, 20000, 40000, 80000]
    rig.start_emulator("--replay-baseline", case / "baseline", "--replay", case / "frames", pty=True)
    rig.subscribe("trend", "spheroids")
    rig.start_daemon()
    _, found = rig.until("trend", lambda header: len(header["regions"]) > 1)[-1].header["regions"]
    assert (found["name"], found["area_mm2"]) == ("object 1", [None] * 4)
    (spheroid,) = rig.until("spheroids")[-1].header["spheroids"]
    (truth,) = json.loads((case / "truth.json").read_text())[0]["spheroids"]
    assert spheroid["diameter_mm"] == pytest.approx(truth["living_diameter_mm"], rel=0.12)
    assert [found["x_mm"][0], found["y_mm"][0]] == pytest.approx([truth["x_mm"], truth["y_mm"]], abs=0.3)


class RawRepeater:
    """Publishes captured frame sets in a loop at 20 a second, with `channel_gains` and added relative noise."""

    def __init__(self, rig: Rig, captured: list[Message]) -> None:
        self.endpoint = free_endpoint()
        self.channel_gains = np.ones(16)
        self.noise_sd = 0.0
        stopped = threading.Event()
        thread = threading.Thread(target=self.publish_frames, args=[captured, stopped])
        thread.start()
        rig.callback(thread.join)
        rig.callback(stopped.set)

    def publish_frames(self, captured: list[Message], stopped: threading.Event) -> None:
        generator = np.random.default_rng(1)
        status = {"version": 1, "run": captured[0].header["run"], "state": "imaging", "frame_rate": 20}
        with zmq.Context.instance().socket(zmq.PUB) as socket:
            socket.linger = 0
            socket.bind(self.endpoint)
            for frame in count():
                if stopped.wait(0.05):
                    return
                raw = captured[frame % len(captured)]
                volts = raw.array * self.channel_gains * generator.normal(1, self.noise_sd, raw.array.shape)
                header = json.dumps(raw.header | {"frame": frame}).encode()
                socket.send_multipart([b"status", json.dumps(status).encode()])
                socket.send_multipart([b"raw", header, volts.astype(np.complex64)])


def test_a_gain_step_is_an_event_and_unexplained_data_raise_an_alarm(rig: Rig) -> None:
    rig.settings["sensor"] = WELL_SENSOR
    rig.start_emulator("--scene", "empty")
    rig.subscribe()
    rig.start_daemon()
    captured = [m for m in rig.until("raw", lambda header: header["frame"] >= 60) if m.topic == "raw"]
    rig.daemon.stop()
    rig.emulator.stop()
    rig.until("status", lambda header: header["state"] == "stopped")

    repeater = RawRepeater(rig, captured)
    rig.settings["source"] = {"driver": "zmq", "port": repeater.endpoint}
    rig.settings["state_dir"] = str(rig.folder / "second-state")
    rig.start_daemon()
    rig.status(lambda header: header["counters"]["imaged"] > 10)
    assert rig.until("spheroids")[-1].header["spheroids"] == []

    repeater.channel_gains = np.random.default_rng(2).normal(1, 0.003, 16)
    assert "absorbed" in rig.event("gain-step")["text"]
    assert rig.status(lambda _: True)["reliable"]

    repeater.noise_sd = 0.003
    rig.event("unreliable")
    status = rig.status(lambda header: header["alarms"] != [])
    assert (status["reliable"], [alarm["name"] for alarm in status["alarms"]]) == (False, ["unreliable"])
    assert "UNRELIABLE" in rig.done("status")
    repeater.noise_sd = 0
    rig.event("reliable")
    rig.event("alarm-cleared")
