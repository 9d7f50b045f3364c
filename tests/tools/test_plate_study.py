"""Eight wells on one emulated EIT128 for a compressed 72 hours, from the plate map to IC50."""

import csv
import json
import os
import signal
import subprocess
import time

import pytest
from rig import WELL_SENSOR

DOSES_UM = {"A1": 0, "A2": 0, "A3": 0.5, "A4": 1.5, "B1": 5, "B2": 15, "B3": 50, "B4": 50}
IC50_UM, HILL = 4, 1.2
DURATION_S = os.environ.get("EITD_STUDY_DURATION_S", "18")


def run_eitlab(rig, *arguments):
    return subprocess.check_output([rig.bin_dir / "eitlab", *arguments], cwd=rig.folder, text=True)


def wait_for_fits(rig, after_s):
    """Until every well has a fit of a frame set that was measured after this Unix time."""
    pending = set(DOSES_UM)
    for message in rig.messages(60 + float(DURATION_S)):
        if message.topic == "spheroids" and message.header["acquired_ns"] > 1e9 * after_s:
            pending.discard(message.header["well"])
            if not pending:
                return


def kill_and_restart(rig):
    rig.daemon.stop(signal.SIGKILL)
    rig.start_daemon()
    wait_for_fits(rig, time.time())


def test_a_plate_gives_its_ic50_through_kills_and_a_replug(rig):
    # As Excel saves it where the decimal separator is a comma.
    rows = [f"{well};doxorubicin;{str(dose).replace('.', ',')}" for well, dose in DOSES_UM.items()]
    (rig.folder / "map.csv").write_bytes("\r\n".join(["Well;Treatment;Dose (µM)", *rows]).encode("cp1252"))
    rig.settings["source"]["frame_rate"] = 2
    rig.settings |= {
        "sensor": WELL_SENSOR,
        "imaging": {"method": "linear", "baseline_frames": 6},
        "wells": [{"name": name, "first_channel": 1 + 16 * index} for index, name in enumerate(DOSES_UM)],
        "plate_map": "map.csv",
    }
    rig.subscribe("status", "spheroids")
    # The study runs by the wall clock, so it begins only once the daemon has built its model.
    rig.start_emulator("--scene", "empty", pty=True)
    rig.start_daemon()
    wait_for_fits(rig, 0)
    rig.emulator.stop()
    rig.status(lambda status: status["state"] == "connecting" and status["counters"]["pending"] == 0)
    rig.done("start", "study", "--force", "--wait", "0s")
    study = ("--duration-s", DURATION_S, "--ic50", str(IC50_UM), "--hill", str(HILL))
    unplug = f"unplug:{int(float(DURATION_S)) + 16}:1"
    emulator = rig.start_emulator("--channels", "128", "--glitch", unplug, *study, pty=True, rate_limit=True)
    seeded = emulator.wait_for(r"Seeded at ([\d.]+)\. Dosing is at ([\d.]+), and the end at ([\d.]+),")
    seeding_s, dosing_s, end_s = map(float, seeded.groups())

    wait_for_fits(rig, seeding_s + 1)
    rig.done("mark", "seeded")
    kill_and_restart(rig)
    wait_for_fits(rig, dosing_s)
    rig.done("mark", "drug added", "--ago", f"{time.time() - dosing_s:.3f}s")
    kill_and_restart(rig)
    wait_for_fits(rig, end_s)
    emulator.wait_for("The link is back")
    wait_for_fits(rig, time.time())
    directory = rig.status(lambda _: True)["experiment"]["folder"]
    rig.done("finish")

    run_eitlab(rig, "reanalyze", directory, "--config", rig.config(), "--output", "again")
    for plate in (directory, "again"):
        result = json.loads(run_eitlab(rig, "dose-response", plate, "--mark", "drug", "--json"))
        (treatment,) = result["treatments"]
        print(treatment)
        assert (treatment["treatment"], treatment["dose_unit"]) == ("doxorubicin", "µM")
        assert treatment["ic50"] == pytest.approx(IC50_UM, rel=0.1)
        assert treatment["hill"] == pytest.approx(HILL, rel=0.15)
        assert [(well["exclude_reason"], well["other_baseline_frame_sets"]) for well in result["wells"]] == [
            ("", 0)
        ] * 8

    # The emulator turns each well by three electrodes, so a mix-up of wells would show in the position too.
    run_eitlab(rig, "export", directory, "--spheroids", "spheroids.csv")
    last_rows = {row["well"]: row for row in csv.DictReader((rig.folder / "spheroids.csv").read_text().splitlines())}
    for index, (well, dose) in enumerate(DOSES_UM.items()):
        row = last_rows[well]
        expected_mm = 7.5 * (0.37 + 0.25j) * 1j ** (0.75 * index)
        assert abs(complex(float(row["x_mm"]), float(row["y_mm"])) - expected_mm) < 0.3
        response = 0.1 + 0.9 / (1 + (dose / IC50_UM) ** HILL)
        assert float(row["diameter_mm"]) == pytest.approx(1.6 * response ** (1 / 3), rel=0.1)
