"""The limits on subscribers and subscriptions, and that reaching them costs others nothing."""

import resource
import socket

import pytest
import zmq
from remote_rig import address_of, start_imaging
from rig import PATIENCE_S, Program, Rig

# ZMTP 3.0 with the NULL mechanism, and the READY command of a SUB.
SUBSCRIBER_HANDSHAKE = (
    b"\xff" + bytes(8) + b"\x7f\x03\x00NULL" + bytes(48) + b"\x04\x19\x05READY\x0bSocket-Type\0\0\0\x03SUB"
)


def connect_subscriber(rig: Rig, topics: list[bytes]) -> zmq.Socket:
    subscriber = rig.enter_context(zmq.Context.instance().socket(zmq.SUB))
    subscriber.linger, subscriber.sndhwm, subscriber.rcvtimeo = 0, 0, int(1000 * PATIENCE_S)
    subscriber.connect(rig.settings["publish"]["endpoint"])
    for topic in topics:
        subscriber.subscribe(topic)
    return subscriber


def test_a_subscriber_beyond_the_subscription_limit_is_disconnected(rig: Rig) -> None:
    start_imaging(rig)
    regular = connect_subscriber(rig, [b"topic %d" % index for index in range(999)] + [b"status"])
    assert regular.recv_multipart()[0] == b"status"
    assert "Disconnected" not in rig.daemon.log()
    before_mb = rig.daemon.rss_mb()
    connect_subscriber(rig, [b"%d" % index + b"x" * 100 for index in range(30_000)])
    rig.daemon.wait_for("Disconnected a subscriber")
    assert "imaging" in rig.done("status")
    assert regular.recv_multipart()[0] == b"status"
    assert rig.daemon.rss_mb() < before_mb + 30  # Accepting them all takes 150 MB.


@pytest.mark.parametrize(("hard_limit", "expected_count"), [(1024, 85), (4096, 256)])
def test_control_and_saving_go_on_beside_1100_subscribers(rig: Rig, hard_limit: int, expected_count: int) -> None:
    own_limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(own_limits[0], 4096), own_limits[1]))
    rig.callback(resource.setrlimit, resource.RLIMIT_NOFILE, own_limits)
    rig.settings["imaging"] = {"method": "linear", "baseline_frames": 5, "grid": 32}
    rig.start_emulator("--scene", "empty")
    command = ["prlimit", f"--nofile=1024:{hard_limit}", rig.bin_dir / "eitd", "--config", rig.config()]
    daemon = Program(command, rig.folder / "daemon.log")
    rig.callback(daemon.stop)
    daemon.wait_for("Took the baseline")

    address = address_of(rig.settings["publish"]["endpoint"])
    admitted_count = 0
    for _ in range(1100):
        client = rig.enter_context(socket.create_connection(address, PATIENCE_S))
        if client.recv(1):
            client.sendall(SUBSCRIBER_HANDSHAKE)
            admitted_count += 1
    assert admitted_count == expected_count
    assert "imaging" in rig.done("status")
    reply = rig.done("start", "crowded")
    assert ("Took the baseline" in reply, "would not survive" in reply) == (True, False)
    assert daemon.stop() == 0


@pytest.mark.parametrize("kind", ["path", "abstract"])
def test_the_stream_can_be_an_ipc_socket(rig: Rig, kind: str) -> None:
    rig.settings["publish"]["endpoint"] = f"ipc://{'@' if kind == 'abstract' else ''}{rig.folder}/pub"
    rig.subscribe("status")
    rig.start_daemon()
    rig.until("status")
    rig.daemon.stop()
    assert rig.until("status", lambda header: header["state"] == "stopped")
