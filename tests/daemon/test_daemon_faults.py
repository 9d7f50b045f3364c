"""Bad settings, absent instruments and signals: one clear message, and never a unit left driving current."""

import json
import signal
import socket
from pathlib import Path

import pytest
import zmq
from rig import PATIENCE_S, Program, Rig, free_port

ACK = bytes.fromhex("18 01 83 18")


def one_message(program: Program) -> str:
    routine = (" info: ", "Going on", "The settings have changed")
    (line,) = [line for line in program.refusal().splitlines() if not any(text in line for text in routine)]
    return line


def unit_is_idle(rig: Rig) -> bool:
    """Asks the unit itself: only an idle one accepts a set-up command."""
    port = int(rig.settings["source"]["port"].rpartition(":")[2])
    with socket.create_connection(("127.0.0.1", port), PATIENCE_S) as unit:
        unit.sendall(bytes.fromhex("B0 03 02 00 00 B0"))
        keep_alive = bytes.fromhex("18 01 11 18")
        while (reply := unit.recv(4, socket.MSG_WAITALL)) == keep_alive:
            pass
        return reply == ACK


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_the_unit(rig: Rig, number: int) -> None:
    rig.start_emulator()
    rig.subscribe("raw")
    previous = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
    rig.start_daemon()
    signal.signal(signal.SIGHUP, previous)
    rig.until("raw")
    assert rig.daemon.stop(number) == 0
    assert unit_is_idle(rig)


@pytest.mark.parametrize("pty", [False, True])
def test_a_unit_left_streaming_by_a_killed_daemon_is_taken_over(rig: Rig, pty: bool) -> None:
    rig.settings["source"]["frame_rate"] = 100
    rig.start_emulator(pty=pty)
    rig.subscribe()
    rig.start_daemon()
    first_run = rig.until("raw")[-1].header["run"]
    rig.daemon.stop(signal.SIGKILL)
    assert "Stopped" not in rig.emulator.log()
    rig.start_daemon()
    status = rig.until("status", lambda h: h["run"] != first_run and h["counters"]["imaged"] > 0)[-1].header
    assert (status["counters"]["damaged"], status["counters"]["connections"]) == (0, 1)


def test_a_current_that_differs_is_refused(rig: Rig) -> None:
    rig.start_emulator("--current-limit-a", "0.00005")
    assert "5e-05 A where 0.0001 A was set" in one_message(rig.start_daemon())
    assert "Measuring" not in rig.emulator.log()


@pytest.mark.parametrize(
    ("section", "key", "value", "expected"),
    [
        ("source", "current_a", 0.002, "sensor.max_current_a"),
        ("source", "frame_rat", 20, "frame_rate"),
        ("source", "port", "tcp://127.0.0.1", "tcp://HOST:PORT"),
        ("publish", "endpoint", "tcp://*:5556", "other machines"),
        ("publish", "endpoint", "tcp://0.0.0.0:5556", "other machines"),
    ],
)
def test_a_bad_setting_gives_one_message(rig: Rig, section: str, key: str, value: object, expected: str) -> None:
    rig.settings[section][key] = value
    assert expected in one_message(rig.start_daemon())


def test_settings_without_a_source_are_refused(rig: Rig) -> None:
    del rig.settings["source"]
    assert '"source"' in one_message(rig.start("eitd", "--config", rig.config()))


def test_cuda_without_a_gpu_is_refused_before_any_current_flows(rig: Rig) -> None:
    rig.start_emulator()
    rig.settings["imaging"]["device"] = "cuda"
    assert "cuda" in one_message(rig.start("eitd", "--config", rig.config(), env={"CUDA_VISIBLE_DEVICES": ""})).lower()
    assert "Measuring" not in rig.emulator.log()


def test_ports_in_use_are_refused(rig: Rig) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        taken = rig.settings["publish"]["endpoint"] = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        assert "already in use" in one_message(rig.start_daemon())
        assert "already in use" in one_message(rig.start("eitlab", "emulate", "sciospec", "--listen", taken))


def test_a_replay_refuses_what_it_did_not_record(rig: Rig, data_dir: Path) -> None:
    rig.start_emulator("--replay", data_dir / "sciospec-tank" / "adjacent")
    assert "refused to start" in one_message(rig.start_daemon())
    assert "[10000]" in rig.emulator.log()
    rig.settings["source"] |= {"frequencies_hz": [10000], "drive_skip": 2}
    assert "refused to start" in one_message(rig.start_daemon())
    assert "lacks the pair 1-4" in rig.emulator.log()


@pytest.mark.parametrize("kind", ["file", "closed", "silent"])
def test_a_port_without_an_instrument_is_explained(rig: Rig, kind: str) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        rig.settings["source"]["port"], expected = {
            "file": (str(rig.config()), "names the instrument's serial port"),
            "closed": (f"tcp://127.0.0.1:{free_port()}", "Connection refused"),
            "silent": (f"tcp://127.0.0.1:{server.getsockname()[1]}", "No Sciospec unit answers"),
        }[kind]
        rig.start_daemon().wait_for(expected)
        assert rig.daemon.stop() == 0


def test_a_missing_port_is_reported_once_and_a_replugged_one_is_used(rig: Rig) -> None:
    rig.subscribe()
    rig.start_daemon()
    for _ in range(2):  # Several retries.
        status = rig.until("status", lambda header: "No such file" in header["reason"])[-1].header
    (line,) = [line for line in rig.daemon.log().splitlines() if " warning: " in line]
    assert line.endswith(status["reason"])
    assert "Plug the instrument in" in line

    rig.start_emulator(pty=True)
    before = rig.until("image")[-1].header
    rig.emulator.stop(signal.SIGKILL)
    assert "unplugged" in rig.until("event", lambda header: header["kind"] == "disconnected")[-1].header["text"]

    rig.start_emulator(pty=True)
    rig.until("event", lambda header: header["kind"] == "connected")
    after = rig.until("image")[-1].header
    assert after["baseline"] == before["baseline"]
    assert after["frame"] > before["frame"]


def test_a_second_daemon_leaves_a_locked_port_alone(rig: Rig) -> None:
    rig.start_emulator(pty=True)
    first = rig.start_daemon()
    first.wait_for("Measuring")
    rig.settings["publish"]["endpoint"] = f"tcp://127.0.0.1:{free_port()}"
    assert "Another eitd is using" in one_message(rig.start_daemon())
    rig.settings["state_dir"] += "-2"
    second = rig.start_daemon()
    second.wait_for("Another program holds it")
    assert "Stopped" not in rig.emulator.log()
    first.stop()
    second.wait_for("Measuring")


def test_a_stalled_subscriber_loses_messages_and_nothing_piles_up(rig: Rig) -> None:
    rig.settings["source"]["frame_rate"] = 100
    rig.settings["imaging"] |= {"method": "linear", "grid": 128}
    rig.start_emulator()
    with zmq.Context.instance().socket(zmq.SUB) as stalled:
        for option, value in ((zmq.RCVHWM, 1), (zmq.RCVBUF, 65536), (zmq.RCVTIMEO, 60_000), (zmq.LINGER, 0)):
            stalled.setsockopt(option, value)
        stalled.subscribe("image")
        stalled.connect(rig.settings["publish"]["endpoint"])
        rig.subscribe("status")
        rig.start_daemon()
        first = json.loads(stalled.recv_multipart()[1])["seq"]
        # 16 MB are 64 of these image sets, and the kernel holds a few more.
        rig.until("status", lambda header: header["counters"]["imaged"] > first + 150)
        assert any(json.loads(stalled.recv_multipart()[1])["seq"] > first + n for n in range(1, 130))
