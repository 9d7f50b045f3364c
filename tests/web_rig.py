"""The daemon's web server, as a script and as a browser reach it. For tests and benchmarks."""

import http.client
import json
import os
import shutil
import ssl
import struct
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt
from rig import PATIENCE_S, Json, Rig, free_port
from selenium import webdriver


def eventually[T](probe: Callable[[], T]) -> T:
    """The first true result."""
    deadline = time.monotonic() + PATIENCE_S
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"It is still {result!r}.")
        time.sleep(0.05)
    return result


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Json:
        return dict(json.loads(self.body.partition(b"\n")[0]))


@dataclass
class Site:
    port: int
    tls: ssl.SSLContext | None = None
    token: str = ""

    @property
    def url(self) -> str:
        return f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}/"

    def fetch(self, path: str, body: Json | bytes | None = None, headers: Mapping[str, str] | None = None) -> Response:
        """A body makes it a POST."""
        connection = (
            http.client.HTTPSConnection("127.0.0.1", self.port, timeout=PATIENCE_S, context=self.tls)
            if self.tls
            else http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        )
        usual = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self.token}"} if self.token else {})
        try:
            data = json.dumps(body) if isinstance(body, dict) else body
            connection.request("GET" if body is None else "POST", path, data, {**usual, **(headers or {})})
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read())
        finally:
            connection.close()

    def ask(self, command: str, **keys: object) -> Json:
        return self.fetch("/api", {"command": command, **keys}).json()

    def marks(self) -> list[Json]:
        return [event for event in self.ask("events")["events"] if event["kind"] == "mark"]

    def wait_for_images(self) -> None:
        eventually(lambda: self.ask("status")["state"] == "imaging")


def serve(rig: Rig, **web: str) -> Site:
    """Starts the daemon with a web server; on the same port, if it had one before."""
    rig.settings["web"] = rig.settings.get("web", {"listen": f"127.0.0.1:{free_port()}"}) | web
    rig.start_daemon().wait_for("The page is at")
    return Site(int(rig.settings["web"]["listen"].rpartition(":")[2]))


def write_secret(file: Path, text: str) -> str:
    file.write_text(text)
    file.chmod(0o600)
    return str(file)


def chromium(folder: Path) -> webdriver.Chrome:
    """Headless, with its profile and downloads in `folder`."""
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not browser or not driver:
        raise FileNotFoundError("chromium and chromedriver must be on PATH.")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    quiet = ["quic", "gpu", "background-networking", "component-update", "sync", "dev-shm-usage"]
    flags = ["headless", "no-first-run", "window-size=1280,1100", f"user-data-dir={folder / 'profile'}"]
    for flag in [*flags, *(f"disable-{name}" for name in quiet), *(["no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(f"--{flag}")
    options.add_experimental_option("prefs", {"download.default_directory": str(folder)})
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def start_firefox(directory: Path) -> webdriver.Firefox:
    """Headless, with its downloads in `directory`."""
    browser, driver = shutil.which("firefox"), shutil.which("geckodriver")
    if not browser or not driver:
        raise FileNotFoundError("firefox and geckodriver must be on PATH.")
    options = webdriver.FirefoxOptions()
    options.binary_location = browser
    options.enable_bidi = True
    for argument in ("--headless", "--width=1280", "--height=1100"):
        options.add_argument(argument)
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(directory))
    options.set_preference("browser.download.alwaysOpenPanel", value=False)
    options.set_preference("layout.frame_rate", 10)  # Painting is most of its CPU time.
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


def write_points(file: Path, elapsed_s: npt.NDArray[np.float64], columns: npt.NDArray[np.float32]) -> None:
    """A level-0 file of the history's format version 1."""
    rows = np.zeros(len(elapsed_s), [("elapsed_s", "<f8"), ("gap", "<u4"), ("values", "<f4", columns.shape[1:])])
    rows["elapsed_s"], rows["values"] = elapsed_s, columns
    rows["gap"][1:] = np.diff(elapsed_s) > 5 * np.median(np.diff(elapsed_s))
    data, size = rows.tobytes(), rows.itemsize
    records = (data[at : at + size] for at in range(0, len(data), size))
    file.write_bytes(b"".join(record + struct.pack("<I", zlib.crc32(record, i)) for i, record in enumerate(records)))


def give_a_past(
    rig: Rig,
    elapsed_s: npt.NDArray[np.float64],
    signals_mm2: Mapping[str, npt.NDArray[np.float64]],
    marks: Iterable[tuple[float, str]] = (),
) -> Path:
    """Makes the stopped daemon's experiment a paused one, whose regions have had these cell signals.

    Returns the history directory.
    """
    file = Path(rig.settings["state_dir"]) / "state.json"
    state = json.loads(file.read_text())
    regions = [{"name": name, "x_mm": 3 * i - 3, "y_mm": 0, "radius_mm": 1} for i, name in enumerate(signals_mm2)]
    file.write_text(json.dumps(state | {"elapsed_s": elapsed_s[-1], "paused": True, "regions": regions}))

    folder: Path = file.parent / "recordings" / state["experiment"]["folder"] / "history"
    shutil.rmtree(folder)
    folder.mkdir()
    hz = rig.settings["source"]["frequencies_hz"]
    tracks = [{"name": "", "frequencies_hz": []}, *({"name": name, "frequencies_hz": hz} for name in signals_mm2)]
    (folder / "index.json").write_text(json.dumps({"version": 1, "tracks": tracks}))
    write_points(folder / "0.0", elapsed_s, np.ones((len(elapsed_s), 1), np.float32))
    for number, signal in enumerate(signals_mm2.values(), 1):
        columns = np.zeros((len(signal), 5, len(hz)), np.float32)
        columns[:, 4] = -signal[:, None]
        write_points(folder / f"{number}.0", elapsed_s, columns.reshape(len(signal), -1))
    events = ({"kind": "mark", "text": text, "elapsed_s": at_s, "time_ns": 0} for at_s, text in marks)
    (folder / "events.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
    return folder


def add_tracks(
    history_directory: Path,
    elapsed_s: npt.NDArray[np.float64],
    spheroids: Mapping[int, npt.NDArray[np.float32]],
    uniform_level: npt.NDArray[np.float32],
    frequencies_hz: list[int],
) -> None:
    """`spheroids` maps an id to [time, column], as daemon/history/store.h lists the columns."""
    index_file = history_directory / "index.json"
    lists = {
        "spheroids": [{"name": str(spheroid_id), "frequencies_hz": []} for spheroid_id in spheroids],
        "uniform_levels": [{"name": "", "frequencies_hz": frequencies_hz}],
    }
    index_file.write_text(json.dumps(json.loads(index_file.read_text()) | lists))
    for index, columns in enumerate(spheroids.values()):
        write_points(history_directory / f"spheroid-{index}.0", elapsed_s, columns)
    write_points(history_directory / "uniform-level-0.0", elapsed_s, uniform_level)
