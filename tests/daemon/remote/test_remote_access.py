"""Who may read and command the daemon, and what bad requests cost it."""

import os
import random
import socket
import stat
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import zmq
from remote_rig import address_of, ask, free_endpoint, make_key, start_imaging, write_settings
from rig import PATIENCE_S, Json, Program, Rig, free_port

EXAMPLES = Path(__file__).resolve().parents[3] / "tools/examples"
STATUS = b'{"command": "status"}'
# ZMTP 3.0 with the NULL mechanism, and the READY command of a DEALER.
HANDSHAKE = b"\xff" + bytes(8) + b"\x7f\x03\x00NULL" + bytes(48) + b"\x04\x1c\x05READY\x0bSocket-Type\0\0\0\x06DEALER"


def test_only_listed_keys_get_in_and_only_controllers_command(rig: Rig) -> None:
    well, viewer, boss, stranger = (make_key(rig, name) for name in ("well", "viewer", "boss", "stranger"))
    assert stat.S_IMODE(os.stat(well.file).st_mode) == 0o600
    publish = rig.settings["publish"]
    publish["request_endpoint"] = free_endpoint()
    rig.settings["control"] = {"endpoint": free_endpoint()}
    rig.settings["curve"] = {"key_file": well.file, "viewers": [viewer.public], "controllers": [boss.public]}
    rig.settings["state_dir"] = str(rig.folder / ("long" * 40))
    start_imaging(rig)
    for name in ("control", "stream"):
        assert stat.S_IMODE(Path(rig.settings["state_dir"], name).stat().st_mode) == 0o660

    def client(key_file: str, server_key: str = well.public, **changes: Json) -> Json:
        shared = {name: rig.settings[name] for name in ("sensor", "publish", "control")}
        return shared | {"curve": {"key_file": key_file, "server_key": server_key}} | changes

    keyless = {"sensor": rig.settings["sensor"], "publish": publish}
    cases = [
        (rig.settings, ["status"], 0, "state "),
        (rig.settings, ["mark", "local"], 0, ""),
        (client(boss.file), ["status"], 0, "state "),
        (client(boss.file), ["mark", "remote"], 0, ""),
        (client(viewer.file), ["status"], 0, "state "),
        (client(viewer.file), ["regions"], 0, "No regions"),
        (client(viewer.file), ["mark", "intruder"], 2, "refuses this key"),
        (client(viewer.file, control={"endpoint": publish["request_endpoint"]}), ["mark", "intruder"], 2, "only view"),
        (client(stranger.file), ["status"], 2, "refuses this key"),
        (client(stranger.file), ["regions"], 2, "refuses this key"),
        (client(stranger.file), ["mark", "intruder"], 2, "refuses this key"),
        (client(boss.file, stranger.public), ["status"], 2, "server_key"),
        (client(boss.file, stranger.public), ["mark", "intruder"], 2, "server_key"),
        (keyless, ["status"], 2, "needs keys"),
        (keyless, ["regions"], 2, "needs keys"),
        (
            keyless | {"publish": {"request_endpoint": rig.settings["control"]["endpoint"]}},
            ["regions"],
            2,
            "needs keys",
        ),
    ]
    late = [EXAMPLES / "late_joiner.py", publish["endpoint"], publish["request_endpoint"], well.public, viewer.file]
    joiner = Program([sys.executable, "-B", *late], rig.folder / "joiner.log")
    rig.callback(joiner.stop)
    runs = [
        rig.start("eitctl", "--config", write_settings(rig.folder / f"{number}.json", settings), *command)
        for number, (settings, command, _, _) in enumerate(cases)
    ]
    for run, (_, command, status, text) in zip(runs, cases, strict=True):
        assert (run.process.wait(PATIENCE_S), text in run.log()) == (status, True), (command, run.log())
    joiner.wait_for(r"(?s)15 mm wide, and covers 8\d\d pixels.*\nframe \d+")
    log = rig.daemon.log()
    assert ("local" in log, "remote" in log, "intruder" in log) == (True, True, False)
    assert log.count(stranger.public) == 2  # Once for the stream, and once for requests.


def test_a_trusted_network_may_view_and_never_command(rig: Rig) -> None:
    requests = free_endpoint()
    rig.settings["publish"] |= {"request_endpoint": requests, "trusted_network": True}
    rig.settings["curve"] = {"key_file": make_key(rig, "well").file, "controllers": [make_key(rig, "boss").public]}
    rig.subscribe("status")
    rig.start_daemon()
    rig.until("status")
    assert ask(requests, STATUS)["paused"] is False
    assert "only view" in ask(requests, b'{"command": "pause"}')["error"]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"control": {"endpoint": "tcp://127.0.0.1:5558"}}, "control is never open"),
        ({"publish": {"trusted_network": True}, "control": {"endpoint": "tcp://127.0.0.1:5558"}}, "never open"),
        ({"curve": {"key_file": "well.key", "viewers": []}}, "lists no key"),
        ({"curve": {"key_file": "well.key", "viewers": ["#" * 40]}}, "viewers[0] is not a public key"),
        ({"curve": {"key_file": "well.key", "secret_key": "0" * 40}}, "unknown key"),
    ],
)
def test_unsafe_settings_are_refused(rig: Rig, changes: Json, expected: str) -> None:
    rig.settings |= changes
    refused = rig.control("status")
    assert (refused.returncode, expected in refused.stderr) == (2, True), refused.stderr


def test_an_open_request_endpoint_and_a_readable_key_stop_the_daemon(rig: Rig) -> None:
    rig.settings["publish"]["request_endpoint"] = f"tcp://*:{free_port()}"
    assert rig.start_daemon().process.wait(PATIENCE_S) == 2
    assert "other machines" in rig.daemon.log()

    del rig.settings["publish"]["request_endpoint"]
    key = make_key(rig, "well")
    assert rig.control("keygen", key.file).returncode == 2
    os.chmod(key.file, 0o640)
    rig.settings["curve"] = {"key_file": key.file, "viewers": [key.public]}
    assert rig.start_daemon().process.wait(PATIENCE_S) == 2
    assert "chmod 600" in rig.daemon.log()


def pour(endpoint: str, opening: bytes, piece: bytes, total: int) -> bool:
    """Sends without reading. Whether the daemon took it all."""
    with socket.create_connection(address_of(endpoint), timeout=1) as raw, suppress(OSError):
        raw.sendall(opening[:64])
        while opening and b"READY" not in raw.recv(1024):
            pass
        raw.sendall(opening[64:])
        for _ in range(total // len(piece)):
            raw.sendall(piece)
        return True
    return False


def test_bad_requests_do_no_harm_and_cost_no_memory(rig: Rig) -> None:
    requests = rig.settings["publish"]["request_endpoint"] = free_endpoint()
    start_imaging(rig)
    local = f"ipc://{rig.settings['state_dir']}/control"
    chance = random.Random(1)
    for text in (
        b"",
        b"null",
        b"[" * 60_000,
        b'{"command": 1}',
        b"x" * 70_000,
        *(chance.randbytes(n) for n in range(40)),
    ):
        assert "error" in ask(local, text)
    assert "one part" in ask(local, b'{"command": "pause"}', b"more")["error"]

    def peak_mb() -> float:
        lines = Path(f"/proc/{rig.daemon.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1000

    Path(f"/proc/{rig.daemon.process.pid}/clear_refs").write_text("5")
    before_mb = peak_mb()
    flood = 200 << 20
    assert pour(requests, HANDSHAKE, b"\x01\x00\x00\x15" + STATUS, 25)
    assert not pour(requests, b"", chance.randbytes(1 << 16), flood)
    assert not pour(requests, HANDSHAKE + b"\x02" + flood.to_bytes(8), bytes(1 << 16), flood)  # One huge part.
    assert not pour(requests, HANDSHAKE, b"\x01\x00" * 30_000, flood)  # Parts without end.
    assert not pour(requests, HANDSHAKE, (b"\x01\xff" + bytes(255)) * 100, flood)
    assert not pour(requests, HANDSHAKE, (b"\x01\x00\x00\x15" + STATUS) * 1000, flood)  # Replies never read.
    with zmq.Context.instance().socket(zmq.REQ) as regular:
        regular.linger, regular.rcvtimeo = 0, int(1000 * PATIENCE_S)
        regular.connect(requests)
        for _ in range(4):
            regular.send(STATUS)
            assert regular.recv_json()["paused"] is False
            for _ in range(50):
                rig.enter_context(socket.create_connection(address_of(requests)))
    assert ask(requests, STATUS)["counters"]["imaged"] > 0
    assert len(list(Path(f"/proc/{rig.daemon.process.pid}/fd").iterdir())) < 300
    assert peak_mb() < before_mb + 50
    assert rig.daemon.stop() == 0
