"""Real frames of a Spectra on a still saline phantom, from the data set `spectra-bench`."""

import json
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

SENSOR = {"shape": "disc", "diameter_mm": 100, "electrodes": 16, "electrode_width_mm": 5}


@pytest.fixture
def bench_file(data_dir):
    return data_dir / "spectra-bench" / "fw2.16.0_mux2_20261213_083358.csv"


@pytest.fixture
def reconstruct(bin_dir, tmp_path):
    """Returns the images, or the message of a refusal."""

    def run(source: Path, *options):
        (config := tmp_path / "settings.json").write_text(json.dumps({"sensor": SENSOR}))
        output = tmp_path / "out.h5"
        command = [bin_dir / "eitlab", "reconstruct", source, "--config", config, "--output", output, *options]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode == 2:
            return result.stderr
        assert result.returncode == 0, result.stderr
        with h5py.File(output) as file:
            assert file["reliable"][:].all()
            return file["images"][:]

    return run


@pytest.mark.parametrize(("method", "limit"), [("live", 0.02), ("linear", 0.06)])
def test_the_still_phantom_is_blank(reconstruct, bench_file, method, limit):
    images = reconstruct(bench_file, "--method", method)
    assert len(images) == 40
    assert np.abs(images).max() < limit


def test_zeros_and_overflows_leave_the_phantom_blank_though_twins_differ(reconstruct, bench_file, tmp_path):
    rows = [line.split(",") for line in bench_file.read_text().splitlines()]
    generator = np.random.default_rng(1)
    for row in rows[2:]:
        row[generator.integers(1, 193)] = generator.choice(["0", "134217727.9375"])
    (source := tmp_path / "missing.csv").write_text("\n".join(",".join(row) for row in rows))
    assert np.abs(reconstruct(source, "--method", "linear")).max() < 0.06


@pytest.mark.parametrize("separator", [";", "\t"])
def test_a_spreadsheets_copy_gives_the_same_images(reconstruct, bench_file, tmp_path, separator):
    status, table = bench_file.read_text().split("\n", 1)
    text = f'"{status}"\n\n' + table.upper().replace(",", separator).replace(".", ",")
    (source := tmp_path / "copy.csv").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert np.array_equal(reconstruct(source, "--method", "linear"), reconstruct(bench_file, "--method", "linear"))


def test_the_frames_of_older_firmware_are_refused(reconstruct, bench_file):
    older_file = bench_file.with_name("fw2.15.0_premux_20261213_083027.csv")
    for arguments in ([older_file, "--spectra-firmware", "2.16.0"], [bench_file, "--reference", older_file]):
        message = reconstruct(*arguments)
        assert "firmware 2.15.0" in message
        assert "Update the firmware to 2.16.0" in message


def test_a_file_without_a_version_needs_the_option_and_a_reference_the_same_firmware(reconstruct, bench_file, tmp_path):
    (source := tmp_path / "bare.csv").write_text(bench_file.read_text().split("\n", 1)[1])
    assert "--spectra-firmware" in reconstruct(source)
    assert len(reconstruct(source, "--spectra-firmware", "2.16.0", "--method", "linear")) == 40
    assert "same firmware" in reconstruct(source, "--spectra-firmware", "2.17.0", "--reference", bench_file)
