"""Subscribes to a daemon's stream, and sends it requests."""

import json
import logging
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import zmq
import zmq.auth
from numpy.typing import NDArray

TOPICS = ("image", "raw", "trend", "spheroids", "event", "status")
VIEW_COMMANDS = {"status", "trend", "spheroids", "image", "mask", "settings", "regions", "events", "trends", "plate"}
MAX_REQUEST_BYTES = 64 * 1024
MAX_SOCKET_PATH_BYTES = 107

logger = logging.getLogger("eitd")


class RequestError(RuntimeError):
    """The daemon refused a request. The text is its reason."""


@dataclass(frozen=True)
class Message:
    """A message of the stream, or a reply. `message[key]` is `message.header[key]`."""

    topic: str
    """For a reply, the command."""
    header: dict[str, Any]
    array: NDArray[Any] = field(repr=False)
    """Empty if the message has none."""

    def __getitem__(self, key: str) -> Any:
        return self.header[key]


def decode_message(topic: str, parts: list[bytes]) -> Message:
    header = json.loads(parts[0])
    if len(parts) == 1:
        return Message(topic, header, np.empty(0))
    return Message(topic, header, np.frombuffer(bytearray(parts[1]), header["dtype"]).reshape(header["shape"]))


@dataclass(frozen=True)
class Client:
    """The endpoints and keys are those of the daemon's settings; from_settings() reads them there."""

    endpoint: str = "tcp://127.0.0.1:5556"
    request_endpoint: str = ""
    control_endpoint: str = ""
    server_key: str = ""
    """The daemon's public key."""
    key_file: str | os.PathLike[str] = ""
    """This client's key pair, from `eitctl keygen`."""
    trusted_network: bool = False
    """Only `control_endpoint` takes the keys."""
    heartbeat_timeout_s: float = 4
    reply_timeout_s: float = 30

    def __post_init__(self) -> None:
        if bool(self.server_key) != bool(self.key_file):
            raise ValueError("server_key and key_file must be given together.")
        if self.server_key and len(self.server_key) != 40:
            raise ValueError(f"server_key has {len(self.server_key)} characters; a public key has 40.")

    @classmethod
    def from_settings(cls, file: str | os.PathLike[str]) -> Self:
        """Connects as `eitctl --config FILE` does: locally, unless the file has `curve.server_key`."""
        from eitd import _core

        keys = _core.load_endpoints(os.fspath(file))
        endpoint, request_endpoint, control_endpoint = (
            keys[name].replace("tcp://*:", "tcp://127.0.0.1:")
            for name in ("endpoint", "request_endpoint", "control_endpoint")
        )
        if keys["server_key"]:
            return cls(
                endpoint,
                request_endpoint,
                control_endpoint,
                keys["server_key"],
                keys["key_file"],
                trusted_network=not keys["is_encrypted"],
            )
        if keys["is_encrypted"]:
            endpoint, request_endpoint = f"ipc://{keys['stream_socket']}", ""
        return cls(endpoint, request_endpoint, f"ipc://{keys['control_socket']}")

    def subscribe(self, *topics: str, well: str | None = None, timeout_s: float | None = None) -> "Subscription":
        """To all topics, if none is given. Waits for the first heartbeat, so that no later event is missed.

        `well` keeps one well of a plate. Iteration raises TimeoutError after `timeout_s` without a message of `topics`.
        """
        if unknown := [topic for topic in topics if topic not in TOPICS]:
            raise ValueError(f"There is no topic {unknown[0]!r}. The topics are {', '.join(TOPICS)}.")
        prefix = "" if well is None else f"well/{well}/"
        return Subscription(self, {(prefix + topic).encode(): topic for topic in topics or TOPICS}, timeout_s)

    def request(self, command: str, **keys: Any) -> Message:
        """Sends one request, and never repeats it. docs/requests.md lists the commands and their keys.

        Raises RequestError if it was refused, ConnectionError if it was not sent, and TimeoutError without a reply.
        """
        text = json.dumps({"command": command, **keys}, ensure_ascii=False, allow_nan=False).encode()
        if len(text) > MAX_REQUEST_BYTES:
            raise ValueError(f"The request has {len(text)} bytes, over the limit of {MAX_REQUEST_BYTES}.")
        view_endpoint = self.request_endpoint if command in VIEW_COMMANDS else ""
        endpoint = view_endpoint or self.control_endpoint or self.request_endpoint
        if not endpoint:
            raise ValueError("A request needs request_endpoint or control_endpoint. See Client.from_settings().")
        with self._connect(zmq.REQ, endpoint) as socket:
            if not socket.poll(round(1000 * self.heartbeat_timeout_s), zmq.POLLOUT):
                raise ConnectionError(f"No daemon answers at {endpoint}: it is down, or the keys do not fit.")
            socket.send(text)
            if not socket.poll(round(1000 * self.reply_timeout_s)):
                raise TimeoutError(f"{endpoint} has not answered {command!r}. Check its status before you repeat it.")
            reply = decode_message(command, socket.recv_multipart())
        if "error" in reply.header:
            raise RequestError(reply["error"])
        return reply

    @contextmanager
    def _connect(self, socket_type: int, endpoint: str) -> Iterator["zmq.Socket[bytes]"]:
        with ExitStack() as resources:
            socket = resources.enter_context(zmq.Context.instance().socket(socket_type))
            socket.linger = 0
            socket.immediate = socket_type == zmq.REQ  # It is then writable only after the handshake.
            socket.ipv6 = endpoint.startswith("tcp://[")
            is_open = self.trusted_network and endpoint != self.control_endpoint
            if self.server_key and not is_open:
                socket.curve_publickey, socket.curve_secretkey = read_key_file(Path(self.key_file))
                socket.curve_serverkey = self.server_key.encode()
            address = endpoint
            path = Path(endpoint.removeprefix("ipc://"))
            if endpoint.startswith("ipc://") and len(bytes(path)) > MAX_SOCKET_PATH_BYTES:
                descriptor = os.open(path.parent, os.O_PATH | os.O_DIRECTORY)
                resources.callback(os.close, descriptor)
                address = f"ipc:///proc/self/fd/{descriptor}/{path.name}"
            try:
                socket.connect(address)
            except zmq.ZMQError as error:
                raise ValueError(f"Cannot connect to {endpoint!r}: {error}. Write it like tcp://HOST:PORT.") from error
            yield socket


def read_key_file(file: Path) -> tuple[bytes, bytes]:
    if file.stat().st_mode & 0o077:
        raise PermissionError(f"Other users have access to the secret key in {file}. Run: chmod 600 {file}")
    public_key, secret_key = zmq.auth.load_certificate(file)
    if secret_key is None:
        raise ValueError(f"{file} holds no secret key. Make a key file with `eitctl keygen FILE`.")
    return public_key, secret_key


class Subscription:
    """An endless iterator of messages, for one thread. It reconnects whenever the heartbeat, `status`, is missing."""

    def __init__(self, client: Client, topics: dict[bytes, str], timeout_s: float | None) -> None:
        self._client = client
        self._topics = topics
        self._timeout_s = timeout_s
        self._resources = ExitStack()
        self._heartbeat_deadline = 0.0
        self._reconnect()
        self._socket.poll(round(1000 * client.heartbeat_timeout_s))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Message:
        deadline = time.monotonic() + (np.inf if self._timeout_s is None else self._timeout_s)
        while not self._socket.closed:
            if self._socket.poll(max(0, round(1000 * (min(deadline, self._heartbeat_deadline) - time.monotonic())))):
                name, *parts = self._socket.recv_multipart()
                self._heartbeat_deadline = time.monotonic() + self._client.heartbeat_timeout_s
                if name in self._topics:
                    return decode_message(self._topics[name], parts)
            elif time.monotonic() >= self._heartbeat_deadline:
                # A machine that loses power closes no connection, so ZeroMQ itself would not reconnect.
                logger.warning("No heartbeat from %s: it is down, or the keys do not fit.", self._client.endpoint)
                self._reconnect()
            if time.monotonic() >= deadline:
                raise TimeoutError(f"No message came from {self._client.endpoint} within {self._timeout_s} s.")
        raise StopIteration

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _reconnect(self) -> None:
        self.close()
        self._socket = self._resources.enter_context(self._client._connect(zmq.SUB, self._client.endpoint))
        for name in dict.fromkeys([*self._topics, b"status"]):
            self._socket.subscribe(name)
        self._heartbeat_deadline = time.monotonic() + self._client.heartbeat_timeout_s
