"""Spheroids and fit quality in the output file and the summary of eitlab reconstruct."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from lab_support import SENSOR, SPOT, Lab, potentials, write_eit

SIZES = {"diameter_mm": 0.8, "diameter_sd_mm": 0.04, "volume_mm3": 0.25, "volume_sd_mm3": 0.05}
DATASETS = {"index", "id", "kind", "x_mm", "y_mm", "moment_mm3", *SIZES}


@pytest.fixture
def lab(bin_dir: Path, tmp_path: Path) -> Lab:
    return Lab(bin_dir / "eitlab", tmp_path)


def write_fabricated_output(lab: Lab, frame_count: int) -> str:
    """make_image_file.cpp states the contents. Returns the summary."""
    return lab.run([str(lab.program.parent.parent / "tests" / "make_image_file"), str(lab.output), str(frame_count)])


def test_the_output_has_a_row_for_each_frame_set_and_object(lab: Lab) -> None:
    frame_count = 2100  # More than two batches of the writer.
    write_fabricated_output(lab, frame_count)
    index, kind = np.array([(i, k) for i in range(2, frame_count) for k in range(i % 4)]).T
    assert np.array_equal(lab.read("spheroids/index"), index)
    assert np.array_equal(lab.read("spheroids/id"), kind + 1)
    assert np.array_equal(lab.read("spheroids/kind"), kind)
    assert np.array_equal(lab.read("spheroids/x_mm"), kind)
    assert set(lab.read("spheroids/y_mm")) == {-2}
    for name, value in SIZES.items():
        assert np.array_equal(lab.read(f"spheroids/{name}"), np.where(kind == 0, value, np.nan), equal_nan=True)
    moments = lab.read("spheroids/moment_mm3")
    assert moments.dtype == np.complex128
    assert np.array_equal(moments, np.c_[index + 1j * kind, np.full(len(index), -0.5 + 0.25j)])
    with h5py.File(lab.output) as file:
        assert list(file["spheroids/kind"].attrs["kinds"]) == ["spheroid", "irregular", "bubble"]


def test_fit_quality_is_stored_and_summarised(lab: Lab) -> None:
    assert write_fabricated_output(lab, 8).splitlines() == [
        "2 of 7 imaged frame sets are unreliable, from frame 5 to 6: the model does not explain the voltages. "
        "The largest misfit is 50.",
        "Absorbed 1 step in the channel gains: 0.30% at frame 7.",
        "The last imaged frame set, frame 8, has 3 objects (± is one standard deviation):",
        "  Spheroid 1 at (0.00, -2.00) mm: diameter 0.800 ± 0.040 mm, volume 0.25 ± 0.05 mm³.",
        "  Object 2 at (1.00, -2.00) mm: not spherical, so it has no diameter.",
        "  Object 3 at (2.00, -2.00) mm: a bubble, so it has no diameter.",
    ]
    assert lab.read("reliable").tolist() == [1, 0, 1, 1, 0, 0, 1, 1]
    assert np.array_equal(lab.read("misfit"), [1.25, np.nan, 1.25, 1.25, 40, 50, 1.25, 1.25], equal_nan=True)
    assert np.array_equal(lab.read("uniform_level")[:3], [[0, -1], [np.nan, np.nan], [1, -1]], equal_nan=True)
    assert "frame 5, is unreliable and has no spheroid" in write_fabricated_output(lab, 5)


def test_the_group_is_present_with_no_rows(lab: Lab) -> None:
    assert "Every imaged frame set is reliable" in write_fabricated_output(lab, 1)
    with h5py.File(lab.output) as file:
        shapes = {name: dataset.shape for name, dataset in file["spheroids"].items()}
    assert shapes == dict.fromkeys(DATASETS, (0,)) | {"moment_mm3": (0, 2)}


def test_only_a_well_gets_the_group(lab: Lab) -> None:
    source = write_eit(lab.folder / "one.eit", potentials(SPOT))
    reference = write_eit(lab.folder / "empty.eit", potentials())
    lab.images(source, "--reference", reference)
    with h5py.File(lab.output) as file:
        assert "spheroids" not in file
        assert (file["misfit"].shape, file["reliable"].shape, file["uniform_level"].shape) == ((1,), (1,), (1, 1))

    well = SENSOR | {"shape": "well", "height_mm": 3, "layer_mm": 2, "electrodes_on": "wall", "electrode_length_mm": 3}
    lab.config.write_text(json.dumps({"sensor": well, "imaging": {"method": "linear"}}))
    lab.images(source, "--reference", reference)
    with h5py.File(lab.output) as file:
        assert set(file["spheroids"]) == DATASETS
