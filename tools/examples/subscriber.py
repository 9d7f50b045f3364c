"""Prints the strongest pixel of each image set. Usage: subscriber.py [ENDPOINT [SERVER_KEY KEY_FILE]]"""

import json
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import zmq
import zmq.auth

# The status is the daemon's heartbeat: it comes once a second, whatever the state.
HEARTBEAT_TIMEOUT_MS = 4000


def connect(kind: int, endpoint: str, server_key: str = "", key_file: str = "") -> zmq.Socket[bytes]:
    """With CURVE, if the daemon's public key and a file from `eitctl keygen` are given."""
    socket = zmq.Context.instance().socket(kind)
    socket.linger = 0
    socket.ipv6 = endpoint.startswith("tcp://[")
    if server_key:
        public, secret = zmq.auth.load_certificate(key_file)
        socket.curve_serverkey = server_key.encode()
        socket.curve_publickey = public
        socket.curve_secretkey = secret or b""
    socket.connect(endpoint)
    return socket


def follow(topic: str, endpoint: str, *keys: str) -> Iterator[tuple[dict[str, Any], bytes]]:
    """Each header and array of a topic, for ever. A machine that loses power closes nothing, so silence reconnects."""
    while True:
        with connect(zmq.SUB, endpoint, *keys) as socket:
            socket.subscribe(topic)
            socket.subscribe("status")
            while socket.poll(HEARTBEAT_TIMEOUT_MS):
                name, text, *array = socket.recv_multipart()
                if name.decode() == topic:
                    yield json.loads(text), b"".join(array)
        print(f"No heartbeat from {endpoint}: it is down, or refuses this key. Reconnecting.", file=sys.stderr)


def describe(header: dict[str, Any], array: bytes) -> str:
    images = np.frombuffer(array, header["dtype"]).reshape(header["shape"])
    frequency, row, column = np.unravel_index(np.abs(images).argmax(), images.shape)
    peak, hz = images[frequency, row, column], header["frequencies_hz"][frequency]
    return f"frame {header['frame']}: {peak:+.3f} at row {row}, column {column}, {hz:g} Hz"


def main(endpoint: str = "tcp://127.0.0.1:5556", *keys: str) -> None:
    for header, array in follow("image", endpoint, *keys):
        print(describe(header, array), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
