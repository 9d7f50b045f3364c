"""eitlab reconstruct on .npz, Sciospec's HDF5, long sweeps and the tables of public data sets."""

import json
import zipfile

import h5py
import numpy as np
import pytest
from lab_support import SPOT, Lab, locate, potentials, shows, vector, write_eit


@pytest.fixture
def lab(bin_dir, tmp_path):
    lab = Lab(bin_dir / "eitlab", tmp_path)
    lab.configure(grid=32)
    return lab


def save_tables(lab, scene, empty):
    np.savetxt(lab.folder / "scene.txt", scene)
    np.savetxt(lab.folder / "empty.txt", empty)
    return lab.folder / "scene.txt", "--reference", lab.folder / "empty.txt"


def test_npz_arrays_are_selected_by_name_and_checksummed(lab):
    file = lab.folder / "both.npz"
    np.savez_compressed(file, scene=vector(potentials(SPOT)), empty=vector(potentials()), note="tank", rate=20)
    assert '"empty", "rate", "scene". Choose one with --variable' in lab.refusal(file)
    assert shows(lab.images(file, "--variable", "scene", "--reference", file, "--reference-variable", "empty")[0, 0])

    np.savez(file, vector(potentials()))
    content = bytearray(file.read_bytes())
    content[1000] ^= 1
    file.write_bytes(content)
    assert "CRC error" in lab.refusal(file)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    assert "Save the sheet as CSV" in lab.refusal(file)


def write_sciospec_hdf5(file, sweep, current_a):
    """One frame of differential measurements at 10, 20 ... kHz, with the frequency varying fastest."""
    pairs = np.eye(16) - np.roll(np.eye(16), 1, axis=1)
    drives, measurements, steps = (indices.ravel() for indices in np.indices((16, 16, len(sweep))))
    with h5py.File(file, "w") as content:
        group = content.create_group("data/DS1")
        group["Meas.V.Real"] = [(np.array(sweep) @ pairs.T)[steps, drives, measurements] * current_a / 1e-3]
        group["Meas.V.Imag"] = np.zeros((1, len(steps)))
        group["protocol/Stim.I.freq(Hz)"] = (steps + 1) * 9999.96
        for channel in range(16):
            group[f"protocol/Stim.I.{channel + 1:02}(A)"] = current_a * pairs[drives, channel]
            group[f"protocol/Meas.V.{channel + 1:02}(V)"] = pairs[measurements, channel]
        for name, value in {"fmin(Hz)": 1e4, "fmax(Hz)": 1e4 * len(sweep), "fsteps": len(sweep), "fscale": 0}.items():
            content[f"instrument/setup/{name}"] = [value]
    return file


@pytest.mark.parametrize("extension", ["eit", "h5"])
def test_a_long_sweep_is_imaged_at_the_selected_frequencies(lab, extension):
    def write_sweep(name, sweep, current_a):
        file = lab.folder / f"{name}.{extension}"
        return write_eit(file, *sweep) if extension == "eit" else write_sciospec_hdf5(file, sweep, current_a)

    scene = write_sweep("scene", [potentials(SPOT)] * 18 + [potentials() * np.nan, potentials(-SPOT)], 1e-3)
    files = scene, "--reference", write_sweep("empty", [potentials()] * 20, 2e-3)
    assert "has 20 frequencies" in lab.refusal(*files)
    assert all(map(shows, lab.images(*files, "--select-frequencies", "2e4,2e5")[0], [SPOT, -SPOT], strict=True))
    assert lab.read("frequencies_hz").tolist() == [2e4, 2e5]
    assert lab.read("medium")[0] == pytest.approx(1, abs=0.02)


def compute_inclusion_potentials(center, radius):
    """An insulating disc, exactly: a Möbius map makes it concentric, and there the Fourier series is known."""
    electrodes = np.exp(2j * np.pi * np.arange(16) / 16)
    angles = np.angle((electrodes - center) / (1 - np.conj(center) * electrodes))
    orders = np.arange(1, 200)[:, None, None]
    weights = 2 / (radius ** (-2.0 * orders) - 1) / orders
    green = (weights * np.cos(orders * (angles[:, None] - angles))).sum(axis=0)
    return potentials() + 0.1 * (green - np.roll(green, -1, axis=0))


@pytest.mark.parametrize(
    ("options", "expected"), [({"rotated": True}, "rotated order"), ({"half": True}, "104 values")]
)
def test_the_reference_gives_the_order_where_a_large_object_hides_it(lab, options, expected):
    scene = vector(compute_inclusion_potentials(0.5j, 0.8), **options)
    summary = lab.run(lab.command(*save_tables(lab, scene, vector(potentials(), **options))))
    assert ": voltages" in summary
    assert expected in summary
    assert "drive skip 0, measure skip 0." in summary
    assert abs(locate(lab.read()[0, 0]).real) < 0.1


def test_potentials_with_channel_gains_over_a_common_mode(lab):
    gains = np.random.default_rng(1).normal(1, 0.02, 16)
    assert shows(lab.images(*save_tables(lab, gains * (potentials(SPOT) + 2), gains * (potentials() + 2)))[0, 0])


def test_the_real_hdf5_export_equals_its_eit_frames(lab, data_dir):
    expected = lab.images(data_dir / "sciospec-tank/adjacent", "--frames", "0:20")
    np.testing.assert_array_equal(lab.images(data_dir / "sciospec-h5/setup.h5"), expected)


@pytest.mark.parametrize(
    "name",
    [
        "npz/scene.npz",
        "potentials-table/scene.csv",
        "table-layouts/scene_long.txt",
        "table-layouts/scene_re_im_current.txt",
        "table-layouts/scene_row_per_drive.txt",
        "other-patterns/scene_skip4.csv",
    ],
)
def test_the_field_inputs_show_their_rod(lab, data_dir, name):
    scene = data_dir / "field-inputs" / name
    settings = json.loads(scene.with_name("settings.json").read_text())
    lab.config.write_text(json.dumps(settings | {"imaging": {"method": "linear", "grid": 32}}))
    images = lab.images(scene, "--reference", scene.with_name(scene.name.replace("scene", "empty")))
    assert all(shows(image[0], 0.4 + 0.3j) for image in images)
