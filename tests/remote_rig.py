"""What the tests of remote use share: keys, requests, and a link that can fall silent."""

import json
import select
import socket
import subprocess
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import zmq
from rig import PATIENCE_S, Json, Rig, free_port


@dataclass
class Key:
    file: str
    public: str


def make_key(rig: Rig, name: str) -> Key:
    file = str(rig.folder / f"{name}.key")
    made = subprocess.run([rig.bin_dir / "eitctl", "keygen", file], capture_output=True, text=True, check=True)
    return Key(file, made.stdout.strip())


def free_endpoint() -> str:
    return f"tcp://127.0.0.1:{free_port()}"


def address_of(endpoint: str) -> tuple[str, int]:
    return "127.0.0.1", int(endpoint.rpartition(":")[2])


def write_settings(file: Path, settings: Json) -> Path:
    file.write_text(json.dumps(settings))
    return file


def ask(endpoint: str, *parts: bytes) -> Json:
    with zmq.Context.instance().socket(zmq.REQ) as asker:
        asker.linger = 0
        asker.rcvtimeo = int(1000 * PATIENCE_S)
        asker.connect(endpoint)
        asker.send_multipart(parts)
        reply: Json = json.loads(asker.recv_multipart()[0])
        return reply


def start_imaging(rig: Rig) -> None:
    """With the cheapest scene and method."""
    rig.settings["imaging"] |= {"method": "linear", "baseline_frames": 5, "grid": 32}
    rig.start_emulator("--scene", "empty")
    rig.start_daemon().wait_for("Took the baseline")


class Link(ExitStack):
    """A TCP relay to `target`, which listens at `endpoint`."""

    def __init__(self, target: str) -> None:
        super().__init__()
        self.target = address_of(target)
        self.server = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.endpoint = f"tcp://127.0.0.1:{self.server.getsockname()[1]}"
        self.peers: dict[socket.socket, socket.socket] = {}
        self.lock = threading.Lock()
        self.ended = threading.Event()
        thread = threading.Thread(target=self.relay)
        thread.start()
        self.callback(thread.join)
        self.callback(self.ended.set)

    def __enter__(self) -> Self:
        return self

    def cut(self) -> None:
        """As when the far machine loses power and comes back: old connections stay open, and carry nothing."""
        with self.lock:
            self.peers.clear()

    def relay(self) -> None:
        while not self.ended.wait(0.005):
            with self.lock:
                for ready in select.select([self.server, *self.peers], [], [], 0)[0]:
                    with suppress(OSError, KeyError):
                        self.serve(ready)

    def serve(self, ready: socket.socket) -> None:
        if ready is self.server:
            near = self.enter_context(self.server.accept()[0])
            far = self.enter_context(socket.create_connection(self.target))
            self.peers |= {near: far, far: near}
        elif data := ready.recv(1 << 20):
            self.peers[ready].sendall(data)
        else:
            del self.peers[self.peers.pop(ready)]
