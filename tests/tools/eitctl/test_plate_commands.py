"""eitctl on a plate of three wells, of which the last is dry."""

import csv
import json
import re
import subprocess

import h5py
import numpy as np
import pytest

WELLS = ("A1", "A2", "dry")


@pytest.fixture
def plate(rig):
    rig.settings["imaging"] = {"method": "linear", "baseline_frames": 5}
    rig.settings["source"]["frame_rate"] = 10
    rig.settings["wells"] = [{"name": name, "first_channel": 1 + 16 * index} for index, name in enumerate(WELLS)]
    rig.start_emulator("--scene", "empty", "--ideal", "--fault", "dry:33", "--fault", "lifted:21")
    rig.subscribe("status")
    rig.start_daemon()
    rig.status(lambda status: all(well["counters"]["imaged"] > 0 for well in status["wells"][:2]))
    return rig


def test_views_show_all_wells_or_chosen_ones(plate):
    table = plate.done("status")
    assert re.search(r"^A1 +imaging", table, re.MULTILINE)
    assert re.search(r"^A2 +imaging.* 5 ", table + " ", re.MULTILINE)
    assert re.search(r"^dry +(?!imaging)\w", table, re.MULTILINE)
    assert json.loads(plate.done("status", "--json", "--well", "a2"))["bad_electrodes"] == [5]
    assert "The wells: A1, A2, dry" in plate.refused("--well", "C1", "status")
    assert "whole plate" in plate.refused("pause", "--well", "A1")

    result = plate.control("check")
    assert (result.returncode, result.stdout.splitlines()[-1]) == (1, "1 of 3 wells are ready. Not ready: A2, dry.")
    assert "Well A2" not in plate.done("check", "--well", "A1")
    assert "--well" in plate.refused("check", "--probe", "1", "5")

    plate.done("pause")
    plate.start("eitctl", "--config", plate.config(), "watch").wait_for(r"paused.*\n  A1: frame.*\n  A2: frame")
    plate.start("eitctl", "--config", plate.config(), "watch", "--well", "A2").wait_for(r"paused.* \| A2: frame")


def test_commands_reach_the_chosen_wells_and_the_recording(plate):
    first_directory = json.loads(plate.done("status", "--json"))["experiment"]["folder"]
    assert "dry: The measurements are far from reciprocal" in plate.refused("start", "plate", "--force")
    output = plate.done("baseline", "--force", "--well", "A1", "--well", "A2")
    assert set(re.findall(r"^(\w+): Took the baseline", output, re.MULTILINE)) == {"A1", "A2"}
    assert "Warning: A2: Bad throughout" in output
    plate.done("baseline", "--from", first_directory, "--well", "A2")

    plate.done("mark", "rinsed")
    plate.done("mark", "--well", "A2", "--well", "dry", "dosde")
    marks = [re.split(r"  +", row.strip()) for row in plate.done("marks").splitlines()[1:]]
    assert [mark[2:] for mark in marks] == [["rinsed", "all"], ["dosde", "A2, dry"]]
    plate.done("marks", "--correct", marks[1][0], "dosed")
    plate.done("exclude", "--well", "A1", "--well", "dry", "a bubble")
    (plate.folder / "map.csv").write_bytes("well;treatment;dose\r\na2;taxol;2,5 µM\r\ndry;taxol;0\r\n".encode("cp1252"))
    plate.done("include", "--well", "A1")
    rows = plate.done("plate", "--set", str(plate.folder / "map.csv")).splitlines()[-3:]
    assert [" ".join(row.split()) for row in rows] == ["A1", "A2 taxol 2.5 µM", "dry taxol 0 a bubble"]
    assert "--well is required" in plate.refused("include")

    directory = json.loads(plate.done("status", "--json"))["experiment"]["folder"]
    plate.done("finish")
    events = subprocess.check_output([plate.bin_dir / "eitlab", "export", directory, "--events", "-"], text=True)
    marks = [(row["well"], row["text"]) for row in csv.DictReader(events.splitlines()) if row["kind"] == "mark"]
    assert marks == [("A1", "rinsed"), ("A2", "rinsed"), ("A2", "dosed"), ("dry", "rinsed"), ("dry", "dosed")]

    def read_last_baseline(experiment):
        with h5py.File(max((plate.folder / experiment / "A2").glob("*.h5"))) as file:
            return file["baselines/volts"][-1]

    assert np.array_equal(read_last_baseline(directory), read_last_baseline(first_directory))
