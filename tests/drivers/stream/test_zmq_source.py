"""One daemon reconstructs another's raw stream."""

import json
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
import zmq
from remote_rig import Link, free_endpoint, make_key, start_imaging
from rig import Json, Program, Rig

SUBSCRIBER = Path(__file__).resolve().parents[3] / "tools/examples/subscriber.py"


@pytest.fixture
def server(bin_dir: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Rig]:
    with Rig(bin_dir, tmp_path_factory.mktemp("server")) as rig:
        rig.settings["imaging"] |= {"method": "linear", "baseline_frames": 5, "grid": 32}
        rig.subscribe()
        yield rig


def test_images_come_over_curve_and_return_after_a_power_cut(rig: Rig, server: Rig) -> None:
    box, key = make_key(rig, "box"), make_key(rig, "server")
    rig.settings["curve"] = {"key_file": box.file, "viewers": [key.public]}
    start_imaging(rig)
    link = rig.enter_context(Link(rig.settings["publish"]["endpoint"]))
    server.settings["source"] = {"driver": "zmq", "port": link.endpoint, "server_key": box.public, "key_file": key.file}
    server.start_daemon()
    example = Program([sys.executable, SUBSCRIBER, link.endpoint, box.public, key.file], rig.folder / "example.log")
    rig.callback(example.stop)
    before = server.until("image")[-1].header
    assert before["frequencies_hz"] == rig.settings["source"]["frequencies_hz"]
    example.wait_for(r"frame \d+")

    link.cut()
    assert "No daemon answers" in server.event("disconnected")["text"]
    server.event("connected")
    after = server.until("image")[-1].header
    assert after["baseline"] == before["baseline"]
    assert server.status(lambda _: True)["counters"]["damaged"] > 0
    example.wait_for(r"Reconnecting\.\nframe \d+")


class Upstream:
    """Stands for a daemon: it repeats `status`, and sends the frame sets that it is told to."""

    def __init__(self, rig: Rig) -> None:
        self.endpoint = free_endpoint()
        self.status: Json = {"state": "imaging", "instrument": "A-1", "frame_rate": 20}
        self.frames: Iterator[int] = iter(range(1 << 30))
        self.run = "first"
        ended = threading.Event()
        thread = threading.Thread(target=self.publish, args=[ended])
        thread.start()
        rig.callback(thread.join)
        rig.callback(ended.set)

    def publish(self, ended: threading.Event) -> None:
        raw = {"table": "single-ended", "electrodes": 16, "frequencies_hz": [1e4], "current_a": 1e-4}
        raw |= {"shape": [1, 16, 16], "dtype": "complex64"}
        with zmq.Context.instance().socket(zmq.PUB) as socket:
            socket.linger = 0
            socket.bind(self.endpoint)
            while not ended.wait(0.05):
                frame = next(self.frames, None)
                stamp = {"version": 1, "run": self.run}
                socket.send_multipart([b"status", json.dumps(stamp | self.status).encode()])
                if frame is not None:
                    volts = np.full(256, frame * 1e-6, np.complex64)
                    socket.send_multipart([b"raw", json.dumps(stamp | raw | {"frame": frame}).encode(), volts])


def test_gaps_reasons_and_the_serial_number_are_passed_on(server: Rig) -> None:
    upstream = Upstream(server)
    server.settings["source"] = {"driver": "zmq", "port": upstream.endpoint}
    server.start_daemon()
    server.until("raw")

    def send(run: str, *frames: int) -> int:
        """The number that the last of them gets downstream."""
        upstream.run, upstream.frames = run, iter(frames)
        last = np.complex64(frames[-1] * 1e-6)
        return int(next(m for m in server.messages() if m.topic == "raw" and m.array.flat[0] == last).header["frame"])

    upstream.frames = iter(())
    upstream.status = {"state": "paused", "reason": "Someone paused it.", "instrument": "A-1"}
    status = server.status(lambda header: "Someone paused it." in header["reason"])
    assert (status["instrument"], status["state"] in ("stalled", "connecting")) == ("A-1", False)

    first = send("second", 500_000)
    assert send("second", 500_001, 500_005) == first + 5
    assert send("third", 900_000) == first + 6
    assert server.status(lambda _: True)["counters"]["damaged"] == status["counters"]["damaged"] + 3

    upstream.status = {"state": "connecting", "reason": "Its cable is out.", "instrument": "A-1"}
    assert "Its cable is out." in server.event("disconnected")["text"]
    upstream.status = {"state": "imaging", "instrument": "B-2", "frame_rate": 20}
    server.status(lambda header: "B-2" in header["reason"] and "A-1" in header["reason"])
