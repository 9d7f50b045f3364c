"""Faults and a probe on the emulator, as the stream and eitctl show them."""

import json
import re
import signal
import subprocess

import pytest
from rig import PATIENCE_S, Rig


def run(rig: Rig, *arguments: str) -> tuple[int, str]:
    result = rig.control(*arguments)
    return result.returncode, result.stdout + result.stderr


def start(rig: Rig, *emulator_options: str, **told: object) -> None:
    """`told` is what the daemon's settings say of the sensor, where they differ from the emulator's."""
    rig.settings["imaging"] = {"baseline_frames": 10, "method": "linear"}
    rig.settings["source"]["frame_rate"] = 50
    rig.start_emulator(*emulator_options)
    rig.settings["sensor"].update(told)
    rig.subscribe("status", "image", "event")
    rig.start_daemon()


def test_a_fault_comes_and_goes_on_the_stream(rig: Rig) -> None:
    start(rig, "--fault", "floating:5:2:6")
    heard = rig.until("status", lambda header: header["bad_electrodes"] == [5])
    assert heard[-1].header["electrode_faults"] == ["lifted"]
    assert heard[-1].header["untrusted_frequencies_hz"] == []
    assert re.search(r"bad electrodes +5 \(lifted\)", run(rig, "status")[1])
    heard += rig.until("image", lambda header: header["frame"] > 310)
    for image in (message for message in heard if message.topic == "image"):
        assert image.header["bad_electrodes"] == ([5] if 100 <= image.header["frame"] < 300 else [])
        assert image.array.max() < 0.2
    events = [m.header["text"] for m in heard if m.topic == "event" and m.header["kind"] == "electrodes"]
    assert len(events) == 2
    assert "5 (lifted)" in events[0]
    assert "good again" in events[1]


def test_a_short_to_ground_is_the_reason_for_no_images(rig: Rig) -> None:
    start(rig, "--fault", "grounded:7")
    status = rig.until("status", lambda header: "shorted to ground" in header["reason"])[-1].header
    assert (status["state"], status["bad_electrodes"]) == ("stalled", [7])
    code, report = run(rig, "check")
    assert code == 1
    assert "Electrode 7 is shorted to ground" in report


@pytest.mark.parametrize(
    ("faults", "expected"),
    [
        ([], {}),
        (["shorted:3", "noisy:10"], {3: "shorted", 4: "shorted", 10: "noisy"}),
        (["weak:16", "clipped:6"], {6: "clipped", 16: "lifted"}),
    ],
)
def test_check_gives_each_electrode_a_verdict(rig: Rig, faults: list[str], expected: dict[int, str]) -> None:
    start(rig, *(f"--fault={fault}" for fault in faults))
    rig.until("image")
    code, report = run(rig, "check")
    verdicts = {int(number): word for number, word in re.findall(r"(?m)^ +(\d+) +\S+ +\S+ +\S+% +(\w+)", report)}
    assert verdicts == {number: expected.get(number, "good") for number in range(1, 17)}, report
    assert code == (1 if faults else 0)
    if not faults:
        peak_v, gain, range_v = map(
            float, re.findall(r'is (\S+) V, and .*"gain": (\d+), "adc_range_v": (\d+)', report)[0]
        )
        assert 3 * peak_v <= range_v / gain < 15 * peak_v


def test_check_gives_the_map_for_swapped_wires(rig: Rig) -> None:
    wiring = [1, 2, 3, 9, 5, 6, 7, 8, 4, *range(10, 17)]
    rig.settings["sensor"]["channel_map"] = wiring
    start(rig, channel_map=sorted(wiring))
    rig.until("image")
    code, report = run(rig, "check")
    assert code == 1
    assert f'"channel_map": {json.dumps(wiring)}' in report


@pytest.mark.parametrize(
    ("real", "probed", "answer"),
    [
        ({"first_electrode_deg": 90, "clockwise": True}, [1, 5], "The orientation is right."),
        ({"first_electrode_deg": 90, "clockwise": False}, [1, 13], '"first_electrode_deg": 90, "clockwise": false'),
        ({"first_electrode_deg": 0, "clockwise": True}, [13, 1], '"first_electrode_deg": 0, "clockwise": true'),
    ],
)
def test_a_probe_shows_the_real_orientation(rig: Rig, real: dict[str, object], probed: list[int], answer: str) -> None:
    """`probed` are the electrodes that really lie at 12 and at 3 o'clock."""
    rig.settings["sensor"].update(real)
    start(rig, "--probe", ",".join(map(str, probed)), first_electrode_deg=90, clockwise=True)
    rig.until("image")
    command = [rig.bin_dir / "eitctl", "--config", rig.config(), "check", "--probe", "1", "5"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as check:
        assert check.stdin
        assert check.stdout
        for request, electrode in zip(["Keep the probe out", "at 12:00", "at 3:00"], [None, *probed], strict=True):
            assert request in next(line for line in check.stdout if "press Enter" in line)
            if electrode:
                rig.emulator.process.send_signal(signal.SIGUSR1)
                rig.emulator.wait_for(f"The probe is at electrode {electrode}\\.")
            print(file=check.stdin, flush=True)
        assert answer in check.stdout.read()
        assert check.wait(PATIENCE_S) == (0 if "right" in answer else 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "No daemon answers"), (["--probe", "1", "9"], "quarter turn apart"), (["--probe", "0", "4"], "from 1 to 16")],
)
def test_check_says_why_it_cannot_run(rig: Rig, arguments: list[str], message: str) -> None:
    code, report = run(rig, "check", *arguments)
    assert code == 2
    assert message in report


def test_the_emulator_refuses_an_unknown_fault(rig: Rig) -> None:
    emulator = rig.start("eitlab", "emulate", "sciospec", "--listen", "tcp://127.0.0.1:0", "--fault", "bent:3")
    assert "KIND:CHANNEL" in emulator.refusal()
