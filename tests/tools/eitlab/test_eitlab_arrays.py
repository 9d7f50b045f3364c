"""eitlab reconstruct on arrays of three and four axes."""

import numpy as np
import pytest
from lab_support import SPOT, Lab, potentials, shows, vector, write_mat

# By frame and frequency, so that any confusion of the axes moves a spot.
SPOTS = SPOT * 1j ** np.array([[0, 1], [2, 3], [1, 0]])
POTENTIALS = np.array([[potentials(spot) for spot in frame] for frame in SPOTS])
VECTORS = np.array([[vector(each) for each in frame] for frame in POTENTIALS])
EMPTY = np.array([vector(potentials())] * 2)
STATED = ("--frequencies", "1e4,2e4")


@pytest.fixture
def lab(bin_dir, tmp_path):
    lab = Lab(bin_dir / "eitlab", tmp_path)
    lab.configure(grid=32)
    return lab


def save_array(file, array):
    if file.suffix == ".mat":
        return write_mat(file, volts=array)
    (np.save if file.suffix == ".npy" else np.savez)(file, array)
    return file


@pytest.mark.parametrize(
    ("extension", "array", "empty", "options"),
    [
        ("npy", VECTORS, EMPTY, ()),
        ("npz", np.asfortranarray(VECTORS * (1 + 0.01j)), np.array([EMPTY] * 5), STATED),
        ("mat", VECTORS.T, EMPTY.T, ()),
        ("mat", VECTORS.T, EMPTY.T, ("--frames-in", "columns")),
        ("mat", VECTORS, EMPTY, ()),
        ("npy", VECTORS.transpose(1, 0, 2), EMPTY, STATED),
        ("npy", VECTORS.transpose(0, 2, 1), EMPTY, STATED),
        ("npy", POTENTIALS, np.array([[potentials()] * 2] * 2), ()),
        ("mat", VECTORS.reshape(3, 2, 16, 13).T, EMPTY.T, ()),
    ],
)
def test_each_image_is_of_its_own_frame_and_frequency(lab, extension, array, empty, options):
    file, reference = (
        save_array(lab.folder / f"{name}.{extension}", each) for name, each in [("a", array), ("b", empty)]
    )
    images = lab.images(file, "--reference", reference, *options)
    assert images.shape[:2] == SPOTS.shape
    assert all(shows(images[index], spot) for index, spot in np.ndenumerate(SPOTS))
    assert lab.read("frequencies_hz").tolist() == ([1e4, 2e4] if options == STATED else [1, 2])


def test_a_drive_axis_is_not_taken_for_frequencies(lab):
    lab.configure(grid=32, baseline_frames=1)
    file = save_array(lab.folder / "a.npy", np.array([potentials(), potentials(SPOT)]))
    assert "the axes [frame, drive, measurement]" in lab.run(lab.command(file))
    assert lab.read().shape[:2] == (2, 1)
    assert shows(lab.read()[1, 0])


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((3, 2, 207), "shape [3, 2, 207]. Expected [frame, frequency, measurement]"),
        ((3, 208, 2), "list its values with --frequencies"),
        ((208, 2, 208), "Give --frames-in"),
        ((2, 20, 208), "If it has 20 frequencies"),
        ((2, 2, 2, 2, 208), "Expected"),
    ],
)
def test_an_unclear_shape_is_refused_with_the_remedy(lab, shape, message):
    assert message in lab.refusal(save_array(lab.folder / "a.npy", np.resize(EMPTY, shape)))
