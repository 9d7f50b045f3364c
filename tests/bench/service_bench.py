"""Installs the .deb in a virtual machine, and tries the service as a lab would. Any step that fails ends it."""

import argparse
import base64
import io
import json
import random
import shlex
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "daemon" / "recorder")]

from recorded import Recorded  # noqa: E402
from rig import Json, Message, Rig  # noqa: E402
from virtual_machine import Machine  # noqa: E402

POWER_CUTS = 5
CONTROL = "eitctl --config /etc/eitd/well1.json"
POST = "curl -sS -H 'Content-Type: application/json' http://127.0.0.1:8080"


class Trial:
    def __init__(self, rig: Rig, machine: Machine) -> None:
        self.rig, self.machine, self.run = rig, machine, machine.run
        self.stream_port = int(rig.settings["publish"]["endpoint"].rpartition(":")[2])
        # Slow enough for an emulated processor and a USB adapter.
        rig.settings["source"].update(frequencies_hz=[10000], frame_rate=4)
        rig.settings["imaging"] = {"baseline_frames": 4}
        rig.start_emulator("--scene", "spheroid", "--appear-at", "40", "--channels", "16")
        self.instrument_port = int(rig.settings["source"]["port"].rpartition(":")[2])
        rig.subscribe()

    def boot(self) -> None:
        self.rig.daemon = self.machine.boot(self.stream_port)
        self.plug()

    def plug(self) -> None:
        self.machine.plug(self.instrument_port, "UNIT1")

    def write(self, file: str, text: str) -> None:
        self.run(f"echo {shlex.quote(text)} >{file}")

    def unit(self, key: str) -> str:
        return self.run(f"systemctl show --value -p {key} eitd@well1").strip()

    def await_image(self, not_of_run: str = "") -> Json:
        """The first from now on."""
        while self.rig.socket.poll(0):
            self.rig.socket.recv_multipart()
        heard = self.rig.messages(within_s=300)
        return next(each.header for each in heard if each.topic == "image" and each.header["run"] != not_of_run)

    def await_alarm(self, name: str) -> None:
        self.rig.until("status", lambda status: any(alarm["name"] == name for alarm in status["alarms"]))

    def current_is_on(self) -> bool:
        log = self.rig.emulator.log()
        return log.rfind("Current on") > log.rfind("Current off")

    def install(self) -> None:
        self.boot()
        self.run("dpkg --install /package.deb; useradd -m -G eitd member; useradd -m stranger")
        self.write(
            "/etc/udev/rules.d/69-eitd-local.rules",
            'SUBSYSTEM=="tty", ATTRS{serial}=="UNIT1", ENV{EITD_INSTRUMENT}="sciospec"',
        )
        self.run("udevadm control --reload; udevadm trigger --settle -s tty; sync")
        assert "ttyUSB0" in self.run("eitctl ports")
        settings = {key: self.rig.settings[key] for key in ("sensor", "imaging")} | {
            "source": self.rig.settings["source"] | {"port": "/dev/eitd/sciospec-UNIT1"},
            "publish": {"endpoint": f"tcp://*:{self.stream_port}", "trusted_network": True},
            "web": {"listen": "127.0.0.1:8080"},
            "alarms": {"no_data_s": 5, "command": 'echo "Told of $EITD_ALARM, $EITD_STATE"'},
        }
        self.write("/etc/eitd/well1.json", json.dumps(settings))
        self.run("systemctl enable --now eitd@well1; sync")
        self.baseline = self.await_image()["baseline"]
        print("Installed; images come through udev's link and the kernel's FTDI driver.")
        print(self.run("systemd-analyze security eitd@well1 | tail -n 1").strip())

    def users(self) -> None:
        mark = f"""{POST}/api -d '{{"command": "mark", "text": "dose"}}'"""
        self.run(f"runuser -u member -- {CONTROL} mark seeded; runuser -u member -- {mark} --fail")
        self.run(f"! runuser -u stranger -- {CONTROL} mark no")
        self.run("! runuser -u stranger -- ls /var/lib/eitd/well1")
        assert "only view" in self.run(f"runuser -u stranger -- {mark}")
        time.sleep(2)
        trends = self.run(f"runuser -u member -- {POST}/export/trends -d '{{}}' --fail")
        assert (trends.count("seeded"), trends.count("dose"), trends.count(",no")) == (1, 1, 0), trends
        print("The group can command and export; another user cannot command.")

    def replug(self) -> None:
        self.machine.unplug()
        self.await_alarm("no-data")
        self.plug()
        began = time.monotonic()
        self.await_image()
        print(f"Images were back {time.monotonic() - began:.1f} s after a replug.")
        assert "Told of no-data, raised" in self.run("journalctl -u eitd@well1")

    def crash(self) -> None:
        for signal, cause in (("KILL", "signal"), ("STOP", "watchdog")):
            before, log = self.await_image(), self.rig.emulator.log()
            self.run(f"journalctl --rotate --vacuum-time=1us; kill -{signal} {self.unit('MainPID')}")
            after = self.await_image(not_of_run=before["run"])
            journal = self.run("journalctl -u eitd@well1")
            assert f"Failed with result '{cause}'" in journal, journal
            assert "is stopped" in journal, journal
            assert "Current off" in self.rig.emulator.log().removeprefix(log)
            assert after["baseline"] == self.baseline
            away_s = after["elapsed_s"] - before["elapsed_s"]
            print(f"After SIG{signal} the current was turned off, and the experiment went on in {away_s:.0f} s.")

    def full_disk(self) -> None:
        self.run("fallocate -l 9G /filler || true; cat /dev/zero >>/filler || true")
        self.await_alarm("disk")
        self.await_image()
        self.run("rm /filler; sync")
        status = self.rig.until("status", lambda status: not status["recording"]["problem"])[-1].header
        assert status["recording"]["unrecorded"] == 0
        print("A full disk raised its alarm, and cost no image or frame set.")

    def power_cuts(self) -> None:
        cuts: list[tuple[int, list[Message]]] = []
        for k in range(POWER_CUTS):
            self.await_image()
            until_ns = time.time_ns() + random.Random(k).randrange(4 * 10**9, 8 * 10**9)
            heard = []
            while time.time_ns() < until_ns:
                if self.rig.socket.poll(5):
                    heard.append(next(self.rig.messages()))
            cuts.append((time.time_ns(), heard))
            self.machine.cut_power()
            self.boot()
            assert self.await_image()["baseline"] == self.baseline
        self.stop()
        files = base64.b64decode(self.run("tar c -C /var/lib/eitd/well1 recordings | base64"))
        with tarfile.open(fileobj=io.BytesIO(files)) as archive:
            archive.extractall(self.rig.folder, filter="data")
        recorded = Recorded.under(self.rig.folder / "recordings")
        lost_s = (
            max((at_ns - each.received_ns for at_ns, heard in cuts for each in recorded.lacks(heard)), default=0) / 1e9
        )
        print(f"After each of {POWER_CUTS} power cuts the experiment went on. The longest loss was {lost_s:.2f} s.")
        assert lost_s < 1

    def stop(self) -> None:
        assert self.current_is_on()
        self.run("systemctl stop eitd@well1")
        stop_us = int(self.unit("ExecMainExitTimestampMonotonic")) - int(self.unit("ActiveExitTimestampMonotonic"))
        assert not self.current_is_on()
        assert self.unit("Result") == "success"
        print(f"A stop took {stop_us / 1e6:.1f} s.")

    def bad_settings(self) -> None:
        self.run("sed -i s/imaging/imagin/ /etc/eitd/well1.json; ! systemctl start eitd@well1")
        time.sleep(10)
        assert self.unit("ActiveState") == "failed"
        assert "imagin" in self.run("journalctl -u eitd@well1 -p err")
        self.run("sed -i s/imagin/imaging/ /etc/eitd/well1.json; systemctl start eitd@well1")
        print("Bad settings left it stopped, with the reason in the journal.")

    def purge(self) -> None:
        self.await_image()
        self.run("dpkg --purge eitd; ls /var/lib/eitd/well1/recordings/*/*.h5; ! pgrep -x eitd")
        assert not self.current_is_on()
        print("A purge turned the current off, and kept the recordings.")


def main(build: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, Rig(build / "bin", Path(scratch)) as rig:
        pack: list[str | Path] = [TESTS.parent / "tools/package/pack.sh", sys.prefix, build, scratch]
        package = Path(subprocess.check_output(pack, text=True).splitlines()[-1])
        machine = Machine(build / "machine" / "debian", rig.folder, package)
        trial = Trial(rig, machine)
        rig.callback(machine.cut_power)
        trial.install()
        trial.users()
        trial.replug()
        trial.crash()
        trial.full_disk()
        trial.power_cuts()
        trial.bad_settings()
        trial.purge()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    main(parser.parse_args().build.resolve())
