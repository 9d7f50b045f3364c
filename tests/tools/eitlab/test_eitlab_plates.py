"""eitlab on plate directories that are written here, from the documented layout."""

import csv
import json
import shutil
import subprocess

import h5py
import numpy as np
import pytest
import tifffile
from lab_recording import add_marks, write_recording
from lab_support import SENSOR, Lab, potentials, shows

SPOTS = {"A1": 0.25 + 0.45j, "A2": -0.5 + 0.1j, "B1": 0.1 - 0.5j}
DOSES = {"A1": 0, "A2": 2.5, "B1": None, "dry": 1, "absent": 1}


def write_plate_map(directory, doses, excluded=()):
    wells = [
        {"name": name, "treatment": "=drug", "dose": dose, "dose_unit": "µM", "exclude_reason": ""}
        | ({"exclude_reason": "a bubble"} if name in excluded else {})
        for name, dose in doses.items()
    ]
    directory.mkdir(exist_ok=True)
    (directory / "plate.json").write_text(json.dumps({"format_version": 1, "wells": wells}))


@pytest.fixture
def lab(bin_dir, tmp_path):
    """The plate "original": three wells with an object each, one that reads nothing, and one never measured."""
    write_plate_map(tmp_path / "original", DOSES)
    for name in (*SPOTS, "dry"):
        volts = np.array([potentials(SPOTS.get(name))[None] * (name != "dry")] * 4)
        baselines = {0: potentials()[None]} if name in SPOTS else {}
        file = write_recording(tmp_path / "original" / name / "1.h5", volts, range(4), baselines)
        add_marks(file, {0.75: "drug added"})
        with h5py.File(file, "r+") as out:
            out.attrs["well"] = name
            out["bursts/frame"], out["bursts/variance"] = [1, 3], [[1e-9], [3e-9]]
            out["bursts/frame_count"], out["bursts/sound_frame_count"] = [20, 19], [18, 17]
    return Lab(bin_dir / "eitlab", tmp_path)


def run_eitlab(lab, *arguments, status=0):
    return lab.run([str(word) for word in (lab.program, *arguments)], status)


def reanalyze(lab, *options, output="new", status=0):
    return run_eitlab(lab, "reanalyze", "original", "--config", lab.config, "--output", output, *options, status=status)


def read_dataset(directory, dataset):
    (file,) = directory.glob("*.h5")
    with h5py.File(file) as recording:
        return np.array(recording[dataset])


def read_rows(file):
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))


def test_a_plate_is_never_read_as_one_well(lab):
    assert "Choose one with --well" in lab.refusal(lab.folder / "original")
    assert "Its wells: A1, A2, B1" in lab.refusal(lab.folder / "original", "--well", "C1")
    assert shows(lab.images(lab.folder / "original", "--well", "a2")[0, 0], SPOTS["A2"])
    assert run_eitlab(lab, "repair", ".").count("needs no repair") == 4
    (lab.folder / "original" / "plate.json").unlink()
    assert "is a plate" in lab.refusal(lab.folder / "original")


def test_reanalysis_keeps_wells_apart_and_applies_their_sensors(lab):
    wells = [{"name": name, "first_channel": 1 + 16 * index} for index, name in enumerate(DOSES)]
    wells[1]["sensor"] = {"first_electrode_deg": 90}
    lab.config.write_text(json.dumps({"sensor": SENSOR, "imaging": {"method": "linear"}, "wells": wells}))
    reanalyze(lab, "--threads", 3)
    new = lab.folder / "new"
    for name, spot in (SPOTS | {"A2": 1j * SPOTS["A2"]}).items():
        assert shows(read_dataset(new / name, "images/pixels")[-1, 0], spot)
        for column in ("frame", "frame_count", "sound_frame_count", "variance"):
            expected = read_dataset(lab.folder / "original" / name, f"bursts/{column}")
            assert np.array_equal(read_dataset(new / name, f"bursts/{column}"), expected)
    plate = json.loads((new / "plate.json").read_text())["wells"]
    assert {well["name"]: well["dose"] for well in plate} == DOSES
    assert [well["name"] for well in plate if well["exclude_reason"]] == ["dry", "absent"]
    assert np.array_equal(lab.images(new, "--well", "A2"), read_dataset(new / "A2", "images/pixels"))
    run_eitlab(lab, "export", "new", "--trends", "t.csv", "--regions", "latest")


def test_jobs_share_the_wells_and_the_last_one_commits(lab):
    lab.configure(method="live", grid=32, cold_iterations=10, warm_iterations=1)
    reanalyze(lab, "--threads", 3, output="whole")
    for _ in range(2):
        reanalyze(lab, "--job-index", 0, "--job-count", 3)
        assert not (lab.folder / "new").exists()
    command = [lab.program, "reanalyze", "original", "--config", lab.config, "--output", "new", "--job-count", "3"]
    jobs = [subprocess.Popen([*command, "--job-index", index], cwd=lab.folder) for index in "12"]
    assert [job.wait() for job in jobs] == [0, 0]
    assert not (lab.folder / "new.partial").exists()
    for name in SPOTS:
        expected = read_dataset(lab.folder / "whole" / name, "images/pixels")
        assert np.array_equal(read_dataset(lab.folder / "new" / name, "images/pixels"), expected)


def test_a_reference_gives_each_well_its_own_baseline(lab):
    assert "must be a plate" in reanalyze(lab, "--reference", "original/A1", status=2)
    shutil.copytree(lab.folder / "original", lab.folder / "reference")
    reanalyze(lab, "--reference", "reference")
    for name in SPOTS:
        assert np.abs(read_dataset(lab.folder / "new" / name, "images/pixels")).max() < 1e-3


def test_exports_and_overlays_name_each_well(lab):
    reanalyze(lab)
    outputs = ("--trends", "t.csv", "--events", "e.csv", "--report", "r.html", "--tiff", "s.tif", "--png", "frames")
    assert "a well is left out" in run_eitlab(lab, "export", "new", *outputs)
    expected = {("A1", "'=drug", "0"), ("A2", "'=drug", "2.5"), ("B1", "'=drug", "")}
    run_eitlab(lab, "overlay", "new", "--mark", "drug", "--csv", "o.csv", "--svg", "o.svg", "--region", "well")
    for file in ("t.csv", "e.csv", "o.csv"):
        assert {(row["well"], row["treatment"], row["dose"]) for row in read_rows(lab.folder / file)} == expected
    assert "A2, =drug 2.5 µM" in (lab.folder / "o.svg").read_text()
    for name, spot in SPOTS.items():
        assert shows(tifffile.imread(lab.folder / f"s-{name}.tif")[-1], spot)
        assert (lab.folder / "frames" / name / "000001.png").exists()
        assert f"Well {name}" in (lab.folder / "r.html").read_text()
    for arguments in (("new", "--well", "A2"), ("new/A2",)):
        run_eitlab(lab, "export", *arguments, "--trends", "t.csv")
        assert {(row["well"], row["dose"]) for row in read_rows(lab.folder / "t.csv")} == {("A2", "2.5")}


def test_dose_response_takes_the_map_and_each_wells_mark(bin_dir, tmp_path):
    """make_experiment's spheroid has the volume 1 + minute / DOSE_MINUTE, times SURVIVAL after the mark."""
    lab = Lab(bin_dir / "eitlab", tmp_path)
    doses = {"c1": 0, "c2": 0, "d1": 0.3, "d2": 1, "d3": 3, "d4": 10, "d5": 30, "bubble": 1, "unset": None, "gone": 3}
    write_plate_map(tmp_path / "plate", doses, excluded=["bubble"])
    for name, dose in list(doses.items())[:-1]:
        survival = 0.1 + 0.9 / (1 + (dose / 2) ** 1.5) if name[0] in "cd" else 5
        mark = "rinsed" if name == "c2" else "drug added"
        arguments = [tmp_path / "plate" / name, "plate", "12", "6", str(survival), mark]
        subprocess.run([bin_dir.parent / "tests" / "make_experiment", *arguments], check=True)

    def analyze(*inputs):
        return json.loads(run_eitlab(lab, "dose-response", *inputs, "--json"))

    for inputs in (["plate"], sorted((tmp_path / "plate").iterdir())):
        result = analyze(*inputs, "--mark", "drug")
        assert [each["ic50"] for each in result["treatments"]] == [pytest.approx(2, rel=1e-3)]
        wells = {well["well"]: well for well in result["wells"]}
        assert wells["bubble"]["exclude_reason"] == "a bubble"
        assert (wells["unset"]["dose"], wells["unset"]["response"]) == (None, None)
        assert wells["c2"]["response"] == pytest.approx(1)

    run_eitlab(lab, "export", "plate", "--report", "r.html", "--mark", "drug")
    assert "<th>IC50</th><td>2 µM" in (tmp_path / "r.html").read_text()
    message = lab.run([lab.program, "dose-response", "plate", "--mark", "taxol"], status=2)
    assert 'plate has no mark like "taxol". Its marks: "drug added", "rinsed".' in message
    assert "cannot read plate/gone" in run_eitlab(lab, "info", "plate")

    for name, elapsed_s in (("d1", 500), ("d2", 501), ("d3", 600)):
        with h5py.File(tmp_path / "plate" / name / "day-00.h5", "r+") as file:
            for key, value in {"kind": "outage", "text": "<No> data.", "elapsed_s": elapsed_s, "time_ns": 0}.items():
                file[f"events/{key}"].resize((2,))
                file[f"events/{key}"][1] = value
    result = analyze("plate", "--mark", "drug", "--report", "r.html")
    assert result["outages"] == ["At 8 min, in d1, d2: <No> data.", "At 10 min, in d3: <No> data."]
    assert [(well["mark"], well["dosed_at_s"]) for well in result["wells"][:2]] == [("drug added", 390)] * 2
    report = (tmp_path / "r.html").read_text()
    assert "in d1, d2: &#60;No&#62; data." in report
    assert "at the mark &#34;drug added&#34;, was 6 min into" in report
    assert "<td>Z\N{PRIME}" not in report

    chosen = [word for name in doses if name not in ("unset", "gone") for word in ("--well", name)]
    run_eitlab(lab, "export", "plate", "--spheroids", "s.csv", *chosen)
    assert analyze("s.csv", "--dosed-at-s", 390)["treatments"][0]["ic50"] == pytest.approx(2, rel=1e-3)

    shutil.copytree(tmp_path / "plate", tmp_path / "repeat")
    assert {"plate/c1", "repeat/c1"} < {well["well"] for well in analyze("plate", "repeat", "--mark", "drug")["wells"]}


def test_a_wells_own_mark_comes_before_the_plates(lab):
    with h5py.File(lab.folder / "original" / "A2" / "1.h5", "r+") as out:
        del out["events"]
    add_marks(lab.folder / "original" / "A2" / "1.h5", {0.75: "drug added", 1.25: "drug added"})
    reanalyze(lab)
    run_eitlab(lab, "overlay", "new", "--mark", "drug", "--csv", "o.csv", "--region", "well")
    last_times_s = {row["well"]: float(row["since_mark_s"]) for row in read_rows(lab.folder / "o.csv")}
    assert last_times_s == {"A1": 0.75, "A2": 0.25, "B1": 0.75}


def test_each_emulated_well_replays_its_own_recording(lab, rig):
    rig.settings["imaging"]["method"] = "linear"
    rig.settings["source"]["frequencies_hz"] = [10000]
    rig.settings["wells"] = [{"name": "B1", "first_channel": 17}, {"name": "A1", "first_channel": 113}]
    rig.start_emulator("--replay", lab.folder / "original")
    rig.subscribe("raw")
    rig.start_daemon()
    for name in ("B1", "A1"):
        message = rig.until("raw", lambda header, name=name: header["well"] == name)[-1]
        assert message.array.ravel() == pytest.approx(potentials(SPOTS[name]).ravel(), abs=1e-7)
