"""A recording as an input, and a part of an input."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from lab_recording import STARTED_NS, write_recording
from lab_support import SPOT, Lab, potentials, shows, write_eit

OTHER = -0.4 - 0.2j
EMPTY = potentials()[None]
ONE = potentials(SPOT)[None]
TWO = ONE + potentials(OTHER)[None] - EMPTY


@pytest.fixture
def lab(bin_dir: Path, tmp_path: Path) -> Lab:
    return Lab(bin_dir / "eitlab", tmp_path)


@pytest.fixture
def experiment(tmp_path: Path) -> Path:
    """A second object comes at frame 21, just after a new baseline over the first."""
    write_recording(tmp_path / "run" / "1.h5", np.array([ONE] * 3), [10, 11, 12], {11: EMPTY})
    write_recording(tmp_path / "run" / "2.h5", np.array([ONE, ONE, TWO]), [19, 20, 21], {11: EMPTY, 20: ONE})
    return tmp_path / "run"


def test_each_frame_gets_its_stored_baseline_its_number_and_its_times(lab: Lab, experiment: Path) -> None:
    lab.output = experiment / "out.h5"
    for _ in range(2):
        images = lab.images(experiment)[:, 0]
    assert all(shows(image) for image in images[:4])
    assert np.abs(images[4]).max() < 1e-3
    assert shows(images[5], OTHER)
    frames = np.array([10, 11, 12, 19, 20, 21])
    assert np.array_equal(lab.read("frame"), frames)
    assert np.array_equal(lab.read("elapsed_s"), frames / 2)
    assert np.array_equal(lab.read("time_ns"), STARTED_NS + frames * 500_000_000)
    assert np.array_equal(lab.images(experiment / "2.h5")[:, 0], images[3:])


def test_a_reference_comes_before_the_stored_baseline_and_the_first_frames_after_it(lab: Lab, experiment: Path) -> None:
    reference = write_recording(lab.folder / "reference.h5", np.array([ONE]), [0], {0: EMPTY})
    assert np.abs(lab.images(experiment, "--reference", reference)[:5]).max() < 1e-3
    lab.configure(baseline_frames=2)
    bare = write_recording(lab.folder / "bare.h5", np.array([ONE, ONE, TWO]), [0, 1, 2])
    assert shows(lab.images(bare)[2, 0], OTHER)


def test_a_change_of_current_is_no_change_of_the_medium(lab: Lab) -> None:
    directory = lab.folder / "run"
    write_recording(directory / "1.h5", np.array([ONE] * 2), [0, 1], {0: EMPTY})
    write_recording(directory / "2.h5", np.array([2 * ONE] * 2), [2, 3], current_a=2e-3)
    write_recording(directory / "3.h5", np.array([5 * ONE]), [4], {4: 5 * EMPTY}, current_a=5e-3)
    reference = write_recording(lab.folder / "empty.h5", np.array([EMPTY / 4]), [0], current_a=2.5e-4)
    for options in ([], ["--reference", reference]):
        images = lab.images(directory, *options)
        assert np.allclose(lab.read("medium"), 1, atol=0.01)
        assert shows(images[0, 0])
        assert np.allclose(images, images[0], atol=1e-3)

    lab.configure(baseline_frames=1)
    write_eit(lab.folder / "frames" / "f_1.eit", *EMPTY)
    second_file = write_eit(lab.folder / "frames" / "f_2.eit", *(2 * EMPTY))
    second_file.write_text(second_file.read_text().replace("\n0.001\n", "\n0.002\n"))
    lab.images(lab.folder / "frames")
    assert np.allclose(lab.read("medium"), 1, atol=0.01)


@pytest.mark.parametrize(
    ("numbers", "first_frames", "words"),
    [
        ([1, 2, 3], [0, 2, 5], None),
        ([1, 3, 4], [0, 4, 6], "The file 000002-*.h5 is missing"),
        ([3, 4], [4, 6], "The files 000001-*.h5 to 000002-*.h5 are missing"),
        ([1, 2], [0, 100], "The frame sets 2 to 99 are missing"),
    ],
)
def test_a_missing_file_is_named(lab: Lab, numbers: list[int], first_frames: list[int], words: str | None) -> None:
    directory = lab.folder / "run"
    for number, frame in zip(numbers, first_frames, strict=True):
        file = directory / f"{number:06}-20270101T000000Z.h5"
        write_recording(file, np.array([ONE] * 2), [frame, frame + 1], {0: EMPTY})
    events_file = lab.folder / "events.csv"
    export_output = lab.run([str(lab.program), "export", str(directory), "--events", str(events_file)])
    for text in (export_output, events_file.read_text(), lab.run(lab.command(directory))):
        assert words in text if words else " missing" not in text
    assert " missing" not in lab.run(lab.command(file))


def test_no_recording_is_overwritten(lab: Lab, experiment: Path) -> None:
    lab.output = experiment / "2.h5"
    before = lab.output.read_bytes()
    for source in (experiment, experiment / "1.h5"):
        assert "never overwritten" in lab.refusal(source)
    assert lab.output.read_bytes() == before


def test_what_cannot_be_read_is_refused(lab: Lab, experiment: Path) -> None:
    lab.images(experiment)
    assert "not a recording" in lab.refusal(Path(shutil.copy(lab.output, lab.folder / "images.h5")))
    write_recording(experiment / "3.h5", np.array([[ONE[0], ONE[0]]]), [30])
    assert "other drive pairs or frequencies" in lab.run(lab.command(experiment))
    assert np.isnan(lab.read()).all(axis=(1, 2, 3)).nonzero()[0].tolist() == [len(lab.read()) - 1]
    with h5py.File(experiment / "3.h5", "r+") as file:
        file.attrs["format_version"] = 2
    assert "newer eitd" in lab.refusal(experiment)
    (experiment / "3.h5").write_bytes((experiment / "1.h5").read_bytes()[:3000])
    assert "3.h5 is damaged" in lab.refusal(experiment)
    report = lab.run([str(lab.program), "repair", str(experiment)], status=2)
    assert "2.h5: needs no repair; 3 frame sets" in report
    assert "1 of 3 files" in report


def test_parts_make_up_the_whole_run_with_its_baseline(lab: Lab) -> None:
    lab.configure(baseline_frames=2)
    for number, volts in enumerate([EMPTY, EMPTY, ONE, ONE, TWO, TWO, ONE]):
        write_eit(lab.folder / "frames" / f"f_{number}.eit", *volts)
    whole = lab.images(lab.folder / "frames")
    parts = [lab.images(lab.folder / "frames", "--frames", part) for part in (":3", "3:5", "5:1000")]
    assert np.allclose(np.concatenate(parts), whole, atol=1e-6)
    assert list(lab.read("frame")) == [5, 6]
    for part in ("7:", "3:3", "5", "a:b", "-2:"):
        assert "--frames" in lab.refusal(lab.folder / "frames", f"--frames={part}")


def test_a_part_by_the_live_method_is_near_the_whole_run(lab: Lab) -> None:
    lab.configure(method="live")
    volts = np.array([potentials(SPOT, strength)[None] for strength in np.linspace(0.005, 0.01, 500)])
    source = write_recording(lab.folder / "growth.h5", volts, range(500), {0: EMPTY})
    whole = lab.images(source)[450:]
    part = lab.images(source, "--frames", "450:")
    assert np.linalg.norm(part - whole) < 0.15 * np.linalg.norm(whole)


def test_attention_and_scales_are_kept_where_the_method_has_them(lab: Lab) -> None:
    source = write_recording(lab.folder / "two.h5", np.array([[ONE[0], TWO[0]]]), [0], {0: EMPTY[[0, 0]]})
    lab.images(source)
    with h5py.File(lab.output) as file:
        assert "attention" not in file
    lab.configure(method="paper", cold_iterations=1, grid=32, network={"width": 8})
    lab.images(source)
    assert lab.read("scales").shape == (1, 2)
    assert np.allclose(lab.read("attention").sum(axis=2), [[1, 1]])
