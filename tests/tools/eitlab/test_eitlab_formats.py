"""eitlab reconstruct: the same scene, in each format that users bring."""

import csv
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from lab_support import SPOT, Array, Lab, locate, potentials, shows, vector, write_mat

EMPTY = potentials()
SCENE = potentials(SPOT)


@pytest.fixture
def lab(bin_dir: Path, tmp_path: Path) -> Lab:
    return Lab(bin_dir / "eitlab", tmp_path)


def write_mat73(file: Path, values: Array) -> None:
    with h5py.File(file, "w", userblock_size=512) as content:
        content.create_dataset("v", data=values.T).attrs["MATLAB_class"] = np.bytes_("double")
    with file.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(116) + bytes(8) + b"\0\2IM")


@pytest.mark.parametrize("name", ["rows.csv", "rotated.txt", "complex.npy", "eidors.mat", "v73.mat"])
def test_frame_vectors(lab: Lab, name: str) -> None:
    file = lab.folder / name
    frames = np.array([vector(v, rotated="rotated" in name, driven="complex" in name) for v in (EMPTY, SCENE)])
    match name:
        case "rows.csv":
            np.savetxt(file, frames, delimiter=",")
        case "rotated.txt":
            np.savetxt(file, -frames.T)
        case "complex.npy":
            np.save(file, frames.T * np.exp(0.1j))
        case "eidors.mat":
            write_mat(file, data={"time": np.zeros(1), "meas": frames.T * np.exp(0.1j)}, rate=np.ones(1))
        case _:
            write_mat73(file, frames.T)
    lab.configure(baseline_frames=1)
    assert shows(lab.images(file)[1, 0])


def test_an_option_chooses_among_matlab_variables(lab: Lab) -> None:
    file = write_mat(lab.folder / "both.mat", vh=vector(EMPTY), vi=vector(SCENE))
    assert '"vh", "vi". Choose one with --variable' in lab.refusal(file)
    options = ["--variable", "vi", "--reference", file]
    assert "--reference-variable" in lab.refusal(file, *options)
    assert shows(lab.images(file, *options, "--reference-variable", "vh")[0, 0])


def test_a_table_of_relative_changes(lab: Lab) -> None:
    scenes = [SCENE, potentials(-SPOT), potentials(0j)]
    changes = np.array([vector(v, half=True) / vector(EMPTY, half=True) - 1 for v in scenes]).T
    file = lab.folder / "maip.txt"
    np.savetxt(file, changes)
    images = lab.images(file, "--frequencies", "1e4,2e4,5e4")
    assert images.shape == (1, 3, 64, 64)
    assert all(map(shows, images[0], [SPOT, -SPOT, 0j], strict=True))
    assert lab.read("frequencies_hz").tolist() == [1e4, 2e4, 5e4]
    assert "need no reference" in lab.refusal(file, "--reference", file)


def write_kuopio(file: Path, names: str, spot: complex | None, currents: Array) -> Path:
    """Drives that skip one electrode, each with its own current. KIT4 has a column for each drive; KTC has one."""
    pairs = np.eye(16) - np.roll(np.eye(16), 1, axis=0)
    drives = (np.eye(16) - np.roll(np.eye(16), 2, axis=0)) * currents
    volts = pairs.T @ potentials(spot, skip=1).T * currents
    values = [drives, pairs, volts if "MeasPattern" in names else volts.ravel("F")]
    return write_mat(file, **dict(zip(names.split(), values, strict=True)))


@pytest.mark.parametrize(
    ("names", "reference_names"),
    [("CurrentPattern MeasPattern Uel", "CurrentPattern MeasPattern Uel"), ("Inj Mpat Uel", "Injref Mpat Uelref")],
)
def test_kuopio_layouts_divide_by_each_current(lab: Lab, names: str, reference_names: str) -> None:
    scene = write_kuopio(lab.folder / "scene.mat", names, SPOT, np.linspace(1, 2, 16))
    empty = write_kuopio(lab.folder / "empty.mat", reference_names, None, np.linspace(2, 1, 16))
    assert shows(lab.images(scene, "--reference", empty)[0, 0])


@pytest.mark.parametrize("damage", ["header only", "cut", "overwritten"])
def test_a_damaged_matlab_file_is_refused(lab: Lab, damage: str) -> None:
    file = write_mat(lab.folder / "v.mat", v=np.array([vector(EMPTY), vector(SCENE)]))
    whole = file.read_bytes()
    damaged = {"header only": whole[:130], "cut": whole[:-9], "overwritten": whole[:-500] + bytes(40) + whole[-460:]}
    file.write_bytes(damaged[damage])
    assert "v.mat is a MATLAB file that is cut short or damaged" in lab.refusal(file)


def test_a_real_kit4_tank(lab: Lab, data_dir: Path) -> None:
    sensor = {"diameter_mm": 280, "electrodes": 16, "electrode_width_mm": 25, "clockwise": True}
    lab.config.write_text(json.dumps({"sensor": sensor, "imaging": {"method": "linear"}}))
    folder = data_dir / "kit4"
    image = lab.images(folder / "datamat_1_1.mat", "--reference", folder / "datamat_1_0.mat")[0, 0]
    with (folder / "targets.csv").open() as stream:
        target = next(row for row in csv.DictReader(stream) if row["case"] == "1_1")
    assert abs(locate(image) - complex(float(target["x"]), float(target["y"]))) < 0.15
    assert "is for 32 electrodes" in lab.refusal(data_dir / "ktc2023/data1.mat")
