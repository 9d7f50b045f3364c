"""The package reads the files of `eitlab reconstruct`, and gives the same images."""

import sys
from pathlib import Path

import numpy as np
import pytest

import eitd

sys.path.append(str(Path(__file__).resolve().parents[1] / "eitlab"))
from lab_recording import write_recording
from lab_support import SENSOR, SPOT, Lab, potentials, shows, vector, write_eit, write_mat

DISC = eitd.Sensor(**SENSOR)
IMAGING = {"method": "linear", "grid": 32}


@pytest.fixture
def lab(bin_dir, tmp_path):
    lab = Lab(bin_dir / "eitlab", tmp_path)
    lab.configure(**IMAGING)
    return lab


def test_sciospec_frames_give_the_images_of_eitlab(lab):
    scene = write_eit(lab.folder / "scene.eit", potentials(-SPOT), potentials(SPOT))
    empty = write_eit(lab.folder / "empty.eit", potentials(), potentials())
    options = eitd.InputOptions(select_frequencies=slice(1, None))
    images = eitd.reconstruct(scene, DISC, reference=str(empty), options=options, **IMAGING).images
    assert shows(images.sel(frequencies_hz=20e3).values[0])
    assert images.values == pytest.approx(
        lab.images(scene, "--reference", empty, "--select-frequencies", "1:"), abs=1e-6
    )
    voltages = eitd.open_voltages(scene, DISC, eitd.InputOptions(select_frequencies=10e3))
    assert voltages.values.ravel() == pytest.approx(potentials(-SPOT).ravel(), abs=1e-7)


def test_a_tables_options_are_named_as_in_python(lab):
    file = write_mat(lab.folder / "both.mat", scene=vector(potentials(SPOT)), empty=vector(potentials()))
    with pytest.raises(eitd.InputError, match=r"Choose one with InputOptions\.variable"):
        eitd.reconstruct(file, DISC, reference=file)
    with pytest.raises(eitd.InputError, match='order is "spiral"; expected one of "fixed", "rotated"'):
        eitd.open_voltages(file, DISC, eitd.InputOptions(order="spiral"))
    options = eitd.InputOptions(variable="scene", reference_variable="empty")
    assert shows(eitd.reconstruct(file, DISC, reference=file, options=options, **IMAGING).images.values[0, 0])
    assert eitd.linearize(file, DISC, reference=file, options=options, grid=32).change.shape == (1, 208)
    with pytest.raises(eitd.InputError, match="open_voltages"):
        eitd.open_experiment(file)


def test_relative_changes_need_no_reference(lab):
    file = lab.folder / "changes.txt"
    np.savetxt(file, vector(potentials(SPOT), half=True) / vector(potentials(), half=True) - 1)
    images = eitd.reconstruct(file, DISC, **IMAGING).images
    assert shows(images.values[0, 0])
    assert images.values == pytest.approx(lab.images(file), abs=1e-4)
    with pytest.raises(eitd.InputError, match="relative changes"):
        eitd.open_voltages(file, DISC)


def test_a_recordings_path_brings_its_sensor_and_baseline(tmp_path):
    file = write_recording(tmp_path / "1.h5", potentials(SPOT)[None, None], [0], {0: potentials()[None]})
    assert shows(eitd.reconstruct(file, **IMAGING).images.values[0, 0])
    other = write_recording(tmp_path / "2.h5", potentials(SPOT, 0.02)[None, None], [0])
    assert shows(-eitd.reconstruct(file, reference=eitd.open_experiment(other), **IMAGING).images.values[0, 0])


def test_a_damaged_frame_is_named_and_left_out(tmp_path):
    for index in range(3):
        file = write_eit(tmp_path / f"run/{index}.eit", potentials(SPOT))
    file.write_text(file.read_text()[:2000])
    with pytest.warns(UserWarning, match=r"2\.eit"):
        voltages = eitd.open_voltages(tmp_path / "run", DISC).load()
    assert voltages.isnull().all(["frequencies_hz", "measurement"]).values.tolist() == [False, False, True]
