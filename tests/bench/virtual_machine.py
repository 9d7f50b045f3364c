"""Debian with systemd and udev in QEMU, with a USB serial adapter that can be pulled. It needs root and debootstrap."""

import base64
import json
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from rig import Program

PACKAGES = "systemd-sysv,udev,dbus,kmod,linux-image-amd64,qemu-guest-agent,curl,procps"
PATIENCE_S = 600


class Channel:
    """QEMU's monitor and its guest agent speak the same protocol."""

    def __init__(self, path: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE_S)
        for _ in range(100):
            with suppress(FileNotFoundError, ConnectionRefusedError):
                self.socket.connect(str(path))
                break
            time.sleep(0.1)
        self.lines = self.socket.makefile()

    def ask(self, command: str, arguments: dict[str, object] | None = None) -> dict[str, Any]:
        self.socket.sendall(json.dumps({"execute": command, "arguments": arguments or {}}).encode())
        for reply in map(json.loads, self.lines):
            if "error" in reply:
                raise RuntimeError(f"{command}: {reply['error']}")
            if "return" in reply:
                return dict(reply["return"])
        raise ConnectionError("QEMU has ended.")


class Machine:
    def __init__(self, debian: Path, folder: Path, package: Path) -> None:
        """The folder `debian` is made once and kept. The guest finds the package at /package.deb."""
        if not (debian / "package.deb").exists():
            shutil.rmtree(debian, ignore_errors=True)
            options = ["--variant=minbase", f"--include={PACKAGES}", "bookworm"]
            subprocess.run(["debootstrap", *options, debian], check=True, stdout=subprocess.DEVNULL)
        shutil.copyfile(package, debian / "package.deb")
        (debian / "etc/systemd/network/all.network").write_text("[Match]\nName=en*\n[Network]\nAddress=10.0.2.15/24\n")
        subprocess.run(["mkfs.ext4", "-q", "-d", debian, folder / "disk", "3G"], check=True, stdout=subprocess.DEVNULL)
        self.debian, self.folder = debian, folder

    def boot(self, forwarded_port: int) -> Program:
        """That port of this machine's loopback leads to the same one of the guest, which can reach nothing itself."""
        options = f"""
            -accel tcg -cpu Haswell-v4,check=off -smp 2 -m 3G -nodefaults -display none -serial file:/dev/stdout
            -drive file=disk,format=raw,if=virtio -qmp unix:monitor,server=on,wait=off -device qemu-xhci
            -nic user,model=virtio,restrict=on,hostfwd=tcp:127.0.0.1:{forwarded_port}-:{forwarded_port}
            -chardev socket,id=agent,path=agent,server=on,wait=off
            -device virtio-serial -device virtserialport,chardev=agent,name=org.qemu.guest_agent.0
        """
        command: list[str | Path] = ["env", "-C", self.folder, "qemu-system-x86_64", *options.split()]
        command += ["-kernel", self.debian / "vmlinuz", "-initrd", self.debian / "initrd.img"]
        command += ["-append", "root=/dev/vda rw console=ttyS0 systemd.wants=systemd-networkd.service"]
        self.qemu = Program(command, self.folder / "console.log")
        self.monitor, self.agent = Channel(self.folder / "monitor"), Channel(self.folder / "agent")
        self.monitor.ask("qmp_capabilities")
        self.agent.ask("guest-ping")
        return self.qemu

    def cut_power(self) -> None:
        """Whatever the guest's kernel has not sent to its disk is lost."""
        self.qemu.stop(signal.SIGKILL)

    def plug(self, port: int, serial: str) -> None:
        """The guest sees an FTDI adapter with this serial number, which leads to that port of this machine."""
        address = {"type": "inet", "data": {"host": "127.0.0.1", "port": str(port)}}
        backend = {"type": "socket", "data": {"addr": address, "server": False, "nodelay": True}}
        self.monitor.ask("chardev-add", {"id": "line", "backend": backend})
        self.monitor.ask("device_add", {"driver": "usb-serial", "id": "adapter", "chardev": "line", "serial": serial})

    def unplug(self) -> None:
        self.monitor.ask("device_del", {"id": "adapter"})
        time.sleep(1)
        self.monitor.ask("chardev-remove", {"id": "line"})

    def run(self, script: str) -> str:
        """As root. Returns what it prints, and raises an error if a command fails."""
        started = self.agent.ask("guest-exec", {"path": "bash", "arg": ["-ec", script], "capture-output": True})
        while not (result := self.agent.ask("guest-exec-status", started))["exited"]:
            time.sleep(0.1)
        output, errors = (base64.b64decode(result.get(key, "")).decode() for key in ("out-data", "err-data"))
        if result.get("exitcode") != 0:
            raise RuntimeError(f"This failed:\n{script}\n{output}{errors}")
        return output
