"""The web server over real sockets: who gets in, its limits, metrics and exports."""

import grp
import json
import os
import pwd
import shutil
import signal
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families
from rig import PATIENCE_S, Rig, free_port
from web_rig import Site, eventually, serve, write_secret

MARK = {"command": "mark", "text": "x"}


@pytest.fixture(autouse=True)
def instrument(rig: Rig) -> None:
    rig.settings["imaging"] = {"method": "linear", "baseline_frames": 3}
    rig.start_emulator("--scene", "spheroid", "--appear-at", "10")


def test_other_sites_can_neither_read_nor_command(rig: Rig) -> None:
    site = serve(rig)
    site.wait_for_images()
    own = f"127.0.0.1:{site.port}"
    for headers in [
        {"Host": f"other.example:{site.port}"},
        {"Host": "127.0.0.1.other.example", "Origin": "http://127.0.0.1.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": f"http://127.0.0.1:{site.port + 1}"},
        {"Origin": f"https://{own}"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ]:
        for path, body in [("/api", MARK), ("/metrics", None), ("/export/trends", {}), ("/main.js", None)]:
            response = site.fetch(path, body, headers)
            assert response.status == 403, (headers, path)
            assert "Access-Control-Allow-Origin" not in response.headers
    assert site.fetch("/api", MARK, {"Content-Type": "text/plain"}).status == 415
    assert site.marks() == []

    assert site.fetch("/api", MARK, {"Origin": f"http://{own}"}).status == 200
    assert site.fetch("/api", MARK, {"Host": "localhost:9", "Origin": "http://localhost:9"}).status == 200  # A tunnel.
    page = site.fetch("/", headers={"Sec-Fetch-Site": "cross-site"})  # A link.
    assert page.status == 200
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert [site.fetch(path).status for path in ["/state.json", "/../settings.json", "/api"]] == [404] * 3


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can act as other users")
@pytest.mark.parametrize("host", ["127.0.0.1", "::ffff:127.0.0.1"])
def test_without_a_token_only_the_daemons_user_and_group_command(rig: Rig, host: str) -> None:
    member, stranger, own_group = pwd.getpwnam("nobody"), pwd.getpwnam("daemon"), os.getgid()
    os.setgid(member.pw_gid)
    try:
        site = serve(rig)
    finally:
        os.setgid(own_group)
    site.wait_for_images()

    def send(user: int, path: str, body: object = None) -> HTTPConnection:
        connection = HTTPConnection(host, site.port, timeout=PATIENCE_S)
        os.seteuid(user)
        try:
            connection.connect()
        finally:
            os.seteuid(0)
        headers = {"Host": "localhost", "Content-Type": "application/json"}
        connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        return connection

    def reply(user: int, path: str, body: object = None) -> dict:
        with closing(send(user, path, body)) as connection:
            return json.load(connection.getresponse())

    # The kernel lists a socket that has been closed as root's.
    rig.daemon.process.send_signal(signal.SIGSTOP)
    send(stranger.pw_uid, "/api", MARK).close()
    rig.daemon.process.send_signal(signal.SIGCONT)

    assert reply(stranger.pw_uid, "/api", {"command": "status"})["state"] == "imaging"
    assert "only view" in reply(stranger.pw_uid, "/api", MARK)["error"]
    assert grp.getgrgid(member.pw_gid).gr_name in reply(stranger.pw_uid, "/access")["reason"]
    reply(member.pw_uid, "/api", MARK | {"text": "member"})
    assert [mark["text"] for mark in site.marks()] == ["member"]


def test_tls_and_tokens(rig: Rig) -> None:
    certificate, key = rig.folder / "certificate.pem", rig.folder / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=lab -addext"
    names = "subjectAltName=DNS:lab.example,IP:127.0.0.1"
    subprocess.run([*command.split(), names, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    control, view = "c" * 16, "v" * 16
    plain = serve(
        rig,
        certificate_file=str(certificate),
        key_file=str(key),
        token_file=write_secret(rig.folder / "token", f"\ufeff{control}\r\n"),
        view_token_file=write_secret(rig.folder / "view", view),
    )
    with pytest.raises(ConnectionError):
        plain.fetch("/")
    site = Site(plain.port, ssl.create_default_context(cafile=certificate))
    assert site.fetch("/", headers={"Host": "lab.example"}).status == 200
    assert site.fetch("/", headers={"Host": "other.example"}).status == 403
    for token in ["", control[1:], control + "c", "x" * 16]:
        for path, body in [("/api", MARK), ("/metrics", None), ("/export/trends", {}), ("/access", None)]:
            assert replace(site, token=token).fetch(path, body).status == 401

    viewer, owner = replace(site, token=view), replace(site, token=control)
    viewer.wait_for_images()
    assert "only view" in viewer.ask("mark", text="viewer")["error"]
    owner.ask("mark", text="owner")
    assert [mark["text"] for mark in viewer.marks()] == ["owner"]
    assert viewer.fetch("/metrics").status == 200
    assert control not in str(viewer.ask("settings"))
    assert rig.daemon.stop() == 0

    write_secret(key, "not a key")
    assert "for TLS" in rig.start_daemon().refusal()
    write_secret(rig.folder / "token", "short")
    assert "openssl rand" in rig.start_daemon().refusal()
    (rig.folder / "token").chmod(0o644)
    assert "chmod o-rw" in rig.start_daemon().refusal()


def test_two_daemons_cannot_share_the_port(rig: Rig) -> None:
    site = serve(rig)
    rig.settings |= {"state_dir": str(rig.folder / "other"), "publish": {"endpoint": f"tcp://127.0.0.1:{free_port()}"}}
    assert "web.listen" in rig.start_daemon().refusal()
    assert site.fetch("/").status == 200


def test_stalled_and_bad_clients_lock_nobody_out_and_do_not_delay_a_stop(rig: Rig) -> None:
    site = serve(rig)
    site.wait_for_images()
    with ExitStack() as clients:

        def connect(data: bytes) -> socket.socket:
            client = clients.enter_context(socket.create_connection(("127.0.0.1", site.port), PATIENCE_S))
            client.sendall(data)
            return client

        script = b"GET /uPlot.esm.js HTTP/1.1\r\nHost: localhost\r\n\r\n"
        for data in [b"", b"GET / HT", b"POST /api HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"] * 60:
            connect(data)
        connect(script * 200)  # It never reads.
        assert site.fetch("/api", b" " * 100_000).status == 413
        assert site.fetch("/api", b"\xff{").status == 400

        replies = b""
        garbled = connect(b"nonsense\r\n" + script)
        with suppress(ConnectionResetError):
            while part := garbled.recv(65536):
                replies += part
        assert replies.count(b"HTTP/1.1") == 1

        response = site.fetch("/api", {"command": "image"})
        pixels = np.frombuffer(response.body.partition(b"\n")[2], response.json()["dtype"])
        assert pixels.size == np.prod(response.json()["shape"]) == 4 * 64 * 64
        assert rig.daemon.stop() == 0


def test_a_request_that_trickles_in_is_cut_off(rig: Rig) -> None:
    with socket.create_connection(("127.0.0.1", serve(rig).port), PATIENCE_S) as client:

        def cut_off() -> bool:
            try:
                client.sendall(b"x")
            except ConnectionError:
                return True
            return False

        client.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\nSlow: ")
        assert eventually(cut_off)


def test_metrics_agree_with_the_status_and_the_trend(rig: Rig) -> None:
    name = 'a "b"\\\nµ'
    rig.settings["regions"] = [{"name": name, "x_mm": 0, "y_mm": 0, "radius_mm": 7}]
    site = serve(rig)
    eventually(lambda: site.ask("status")["counters"]["imaged"] > 10)
    site.ask("pause")
    eventually(lambda: site.ask("status")["counters"]["pending"] == 0)
    families = list(text_string_to_metric_families(site.fetch("/metrics").body.decode()))
    assert all(family.documentation and family.type in ("gauge", "counter") for family in families)
    samples = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    counters = site.ask("status")["counters"]
    assert samples["eitd_frame_sets_total", "imaged"] == counters["imaged"]
    assert sum(value for key, value in samples.items() if key[0] == "eitd_frame_sets_total") == counters["acquired"]
    assert samples["eitd_state", "paused"] == 1
    assert samples["eitd_region_value", name, "20000"] == pytest.approx(site.ask("trend")["regions"][0]["value"][1])


def test_exports_run_one_at_a_time_and_end_with_the_daemon(rig: Rig) -> None:
    programs = rig.folder / "programs $(x)"
    programs.mkdir()
    shutil.copy(rig.bin_dir / "eitd", programs)
    rig.bin_dir = programs
    site = serve(rig)
    site.wait_for_images()
    assert "eitlab" in site.fetch("/export/tiff", {}).json()["error"]

    def stand_in(script: str) -> None:
        (programs / "eitlab").write_text(f"#!/bin/sh\n{script}\n")
        (programs / "eitlab").chmod(0o755)

    stand_in('printf "%s\\n" "$1" "$2" "$3" >"$4"; head -c 1000000 /dev/zero >>"$4"')
    response = site.fetch("/export/report", {})
    folder = site.ask("status")["experiment"]["folder"]
    assert response.body == f"export\n{folder}\n--report\n".encode() + bytes(1_000_000)
    assert response.headers["Content-Disposition"].startswith("attachment")

    stand_in("echo No room. >&2; exit 2")
    assert "No room." in site.fetch("/export/trends", {}).json()["error"]

    started = rig.folder / "pid"
    stand_in(f'echo $$ >"{started}"; exec sleep 600')
    with ThreadPoolExecutor() as pool:
        pool.submit(site.fetch, "/export/trends", {})
        child = Path("/proc") / eventually(lambda: started.exists() and started.read_text().strip())
        eventually(lambda: int((child / "stat").read_text().split()[18]) >= 15)
        assert "Another export" in site.fetch("/export/tiff", {}).json()["error"]
        assert rig.daemon.stop() == 0
    assert not child.exists()
    assert not (Path(rig.settings["state_dir"]) / "export-scratch").exists()
