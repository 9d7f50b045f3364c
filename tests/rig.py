"""Runs the emulator and the daemon, and reads the stream as any user would. For tests and benchmarks."""

import json
import os
import re
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import zmq

# Only a failure waits this long. Under a sanitizer, the forward models take ten times as long or more.
PATIENCE_S = 600.0 if os.environ.get("EITD_BUILD", "").endswith("san") else 60.0

Json = dict[str, Any]

WELL_SENSOR: Json = {
    "shape": "well",
    "diameter_mm": 15,
    "height_mm": 3,
    "layer_mm": 2,
    "electrodes": 16,
    "electrodes_on": "floor",
    "electrode_ring_mm": 12.6,
    "electrode_width_mm": 0.6,
    "electrode_length_mm": 1.2,
}


# Each of pytest's workers has ports of its own, below those that the kernel hands out, so none is taken before its use.
_FIRST_PORT = 20_000 + 1000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")) % 12)
_PORTS = cycle(range(_FIRST_PORT, _FIRST_PORT + 1000))


def free_port() -> int:
    for port in islice(_PORTS, 1000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RuntimeError("No port is free")


def resistive_spot(image: npt.NDArray[Any]) -> complex:
    """x + iy in sensor radii: the centre of the pixels beyond half of the lowest."""
    rows, columns = np.nonzero(image < image.min() / 2)
    return complex(2 * columns.mean() + 1 - len(image), len(image) - 2 * rows.mean() - 1) / len(image)


@dataclass
class Message:
    topic: str
    header: Json
    payload: bytes
    received_ns: int

    @property
    def array(self) -> npt.NDArray[Any]:
        return np.frombuffer(self.payload, self.header["dtype"]).reshape(self.header["shape"])


class Program:
    """A running program, with its output in a file."""

    def __init__(self, command: list[str | Path], log_file: Path, env: Mapping[str, str] | None = None) -> None:
        self.log_file = log_file
        with log_file.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env={**os.environ, **(env or {})})

    def log(self) -> str:
        return self.log_file.read_text()

    def wait_for(self, pattern: str) -> re.Match[str]:
        deadline = time.monotonic() + PATIENCE_S
        while True:
            ended = self.process.poll() is not None
            if match := re.search(pattern, self.log()):
                return match
            if ended or time.monotonic() > deadline:
                raise RuntimeError(f"{pattern!r} is not in the output:\n{self.log()}")
            time.sleep(0.02)

    def refusal(self) -> str:
        """Its output, once it has ended with the status for bad input."""
        assert self.process.wait(PATIENCE_S) == 2, self.log()
        return self.log()

    def stop(self, number: int = signal.SIGTERM) -> int:
        self.process.send_signal(number)
        try:
            return self.process.wait(PATIENCE_S)
        finally:
            self.process.kill()

    def cpu_s(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def rss_mb(self) -> float:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


class Rig(ExitStack):
    """One emulator, one daemon and one subscriber, all ended on exit. Change `settings` before starting them."""

    def __init__(self, bin_dir: Path, folder: Path) -> None:
        super().__init__()
        self.bin_dir = bin_dir
        self.folder = folder
        self.settings: Json = {
            "sensor": {"shape": "disc", "diameter_mm": 15, "electrodes": 16, "electrode_width_mm": 1.5},
            "source": {
                "driver": "sciospec",
                "port": str(folder / "tty"),
                "frequencies_hz": [10000, 20000, 50000, 70000],
                "current_a": 0.0001,
                "frame_rate": 20,
            },
            "imaging": {"baseline_frames": 20},
            "publish": {"endpoint": f"tcp://127.0.0.1:{free_port()}"},
            "state_dir": str(folder / "state"),
        }
        self.started = 0

    def __enter__(self) -> Self:
        return self

    def config(self) -> Path:
        file = self.folder / "settings.json"
        file.write_text(json.dumps(self.settings))
        return file

    def start(self, name: str, *arguments: str | Path, env: Mapping[str, str] | None = None) -> Program:
        self.started += 1
        program = Program([self.bin_dir / name, *arguments], self.folder / f"{self.started}-{name}.log", env)
        self.callback(program.stop)
        return program

    def start_emulator(
        self, *options: str | Path, pty: bool = False, own_sensor: bool = False, rate_limit: bool = False
    ) -> Program:
        """It simulates the sensor of `settings`, unless it is to use its own.

        Without `rate_limit` a Sciospec gives any frame rate, so that tests can load the daemon beyond a real unit.
        """
        listen = f"pty:{self.folder / 'tty'}" if pty else "tcp://127.0.0.1:0"
        config = [] if own_sensor else ["--config", str(self.config())]
        instrument = self.settings["source"]["driver"]
        if instrument == "sciospec" and not rate_limit:
            options = ("--no-rate-limit", *options)
        self.emulator = self.start("eitlab", "emulate", instrument, "--listen", listen, *config, *options)
        self.settings["source"]["port"] = self.emulator.wait_for(r"Listening at (.+)\n")[1]
        return self.emulator

    def start_daemon(self, **variables: str) -> Program:
        """Over a serial port it gets the shim that lets libserialport open a pseudo-terminal."""
        serial = not self.settings["source"]["port"].startswith("tcp://")
        shim = self.bin_dir.resolve().parent / "tests" / "libpty_shim.so"
        env = {"LD_PRELOAD": f"{shim} {os.environ.get('LD_PRELOAD', '')}"} if serial else {}
        self.daemon = self.start("eitd", "--config", self.config(), env=env | variables)
        return self.daemon

    def control(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Runs eitctl."""
        command = [str(self.bin_dir / "eitctl"), "--config", str(self.config()), *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, check=False)

    def done(self, *arguments: str) -> str:
        """What eitctl prints for a command that must succeed."""
        result = self.control(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def refused(self, *arguments: str) -> str:
        """Its message for one that must be refused."""
        result = self.control(*arguments)
        assert result.returncode == 2, result.stdout
        return result.stderr

    def status(self, wanted: Callable[[Json], bool]) -> Json:
        """The next wanted status that the stream carries from now on."""
        since_ns = time.time_ns()
        return self.until("status", lambda header: header["published_ns"] > since_ns and wanted(header))[-1].header

    def event(self, kind: str) -> Json:
        return self.until("event", lambda header: header["kind"] == kind)[-1].header

    def subscribe(self, *topics: str) -> None:
        """To all topics, if none is given. Call it before `start_daemon` to hear the run from its beginning."""
        self.socket = self.enter_context(zmq.Context.instance().socket(zmq.SUB))
        self.socket.setsockopt(zmq.LINGER, 0)
        self.socket.setsockopt(zmq.RECONNECT_IVL, 10)
        for topic in topics or [""]:
            self.socket.subscribe(topic)
        self.socket.connect(self.settings["publish"]["endpoint"])

    def messages(self, within_s: float = PATIENCE_S) -> Iterator[Message]:
        """Raises an error after `within_s`, or if the daemon ends."""
        deadline = time.monotonic() + within_s
        while time.monotonic() < deadline:
            if self.socket.poll(1000):
                topic, header, *payload = self.socket.recv_multipart()
                received_ns = time.time_ns()
                yield Message(topic.decode(), json.loads(header), b"".join(payload), received_ns)
            elif self.daemon.process.poll() is not None:
                break
        raise RuntimeError(f"The awaited message did not come. The daemon's output:\n{self.daemon.log()}")

    def until(self, topic: str, wanted: Callable[[Json], bool] = lambda _: True) -> list[Message]:
        """Every message, up to and including the first of this topic whose header is wanted."""
        heard = []
        for message in self.messages():
            heard.append(message)
            if message.topic == topic and wanted(message.header):
                break
        return heard
