"""eitctl, the example subscriber and the demo, against a running daemon."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import termios
from pathlib import Path

from rig import PATIENCE_S, Program, Rig, free_port

ROOT = Path(__file__).resolve().parents[3]


def test_status_without_a_daemon_says_so(rig: Rig) -> None:
    eitctl = rig.start("eitctl", "--config", rig.config(), "status")
    assert eitctl.process.wait(PATIENCE_S) == 2
    assert f"No daemon answers at {rig.settings['publish']['endpoint']}" in eitctl.log()


def test_the_clients_show_a_running_daemon(rig: Rig) -> None:
    rig.start_emulator()
    rig.subscribe("status")
    rig.start_daemon()
    rig.until("status", lambda header: header["counters"]["imaged"] > 0)
    config = rig.config()
    table = rig.start("eitctl", "--config", config, "status")
    as_json = rig.start("eitctl", "--config", config, "status", "--json")
    plain = rig.start("eitctl", "--config", config, "watch")
    example = Program(
        [sys.executable, ROOT / "tools/examples/subscriber.py", rig.settings["publish"]["endpoint"]],
        rig.folder / "example.log",
    )
    rig.callback(example.stop)

    assert (table.process.wait(PATIENCE_S), as_json.process.wait(PATIENCE_S)) == (0, 0)
    assert re.search(r"state +imaging\n", table.log())
    assert json.loads(as_json.log())["counters"]["imaged"] > 0
    plain.wait_for(r"imaging: .* imaged.* frame \d+: peak")
    assert "\x1b" not in plain.log()
    example.wait_for(r"frame \d+: [-+]\d")

    master, slave = os.openpty()
    termios.tcsetwinsize(slave, (24, 80))
    with open(master, "rb", buffering=0) as screen:
        watch = subprocess.Popen([rig.bin_dir / "eitctl", "--config", config, "watch"], stdout=slave)
        rig.callback(watch.kill)
        os.close(slave)
        shown = b""
        while b"peak" not in shown:
            shown += screen.read(65536)
        watch.send_signal(signal.SIGINT)
        while not shown.endswith(b"\x1b[?25h\x1b[?1049l"):  # The cursor and the screen are given back.
            shown += screen.read(65536)
        assert watch.wait(PATIENCE_S) == 0
    assert all(text in shown.decode() for text in ("10 kHz", "70 kHz", "▀"))


def test_watch_begins_with_the_latest_image(rig: Rig) -> None:
    rig.start_emulator()
    rig.subscribe("status")
    rig.start_daemon()
    rig.status(lambda header: header["counters"]["imaged"] > 0)
    rig.done("pause")
    rig.status(lambda header: header["state"] == "paused")
    rig.start("eitctl", "--config", rig.config(), "watch").wait_for(r"paused.* frame \d+: peak")


def test_the_demo_runs_refuses_ports_in_use_and_cleans_up(rig: Rig) -> None:
    ports = [free_port(), free_port(), free_port()]
    text = (ROOT / "config/examples/demo.json").read_text()
    config = rig.folder / "demo.json"
    for usual, port in zip((5555, 5556, 8080), ports, strict=True):
        text = text.replace(f':{usual}"', f':{port}"')
    config.write_text(text)
    command: list[str | Path] = [ROOT / "tools/demo.sh", rig.bin_dir, config]
    demo = Program(command, rig.folder / "demo.log")
    rig.callback(demo.stop)
    demo.wait_for(r"frame \d+: peak")
    assert f"The page is at http://127.0.0.1:{ports[2]}" in demo.log()

    second = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert second.returncode == 2
    assert "already in use" in second.stderr

    assert demo.stop() == 0
    for port in ports:
        socket.create_server(("127.0.0.1", port)).close()
