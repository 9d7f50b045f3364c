"""eitlab reconstruct names bad electrodes and untrusted frequencies, and images without them."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from lab_support import SPOT, Lab, potentials, shows, write_eit


@pytest.fixture
def lab(bin_dir: Path, tmp_path: Path) -> Lab:
    return Lab(bin_dir / "eitlab", tmp_path)


def lift(source: Path, target: Path, electrode: int) -> Path:
    """A copy of a Sciospec frame in which the electrode reads nothing, and its drives carry no current."""
    lines = source.read_text().splitlines()
    driven = False
    for index in range(int(lines[0]), len(lines)):
        cells = lines[index].split()
        if len(cells) == 2:
            driven = str(electrode) in cells
        else:
            dead = [driven or k // 2 == electrode - 1 for k in range(len(cells))]
            lines[index] = "\t".join("0.0" if zero else cell for zero, cell in zip(dead, cells, strict=True))
    target.write_text("\n".join(lines) + "\n")
    return target


def test_a_bad_electrode_is_named_for_its_frames(lab: Lab) -> None:
    for number, spot in enumerate([None, None, SPOT, SPOT, SPOT], start=1):
        file = write_eit(lab.folder / "run" / f"run_{number}.eit", potentials(spot))
        if number in (3, 4):
            lift(file, file, 11)
    lab.configure(baseline_frames=2)
    summary = lab.run(lab.command(lab.folder / "run"))
    assert "Electrode 11 is bad (lifted), and left out, in 2 of the frames 3 to 4." in summary
    assert all(shows(image[0]) for image in lab.read()[2:])
    assert lab.read("untrusted_frequencies_hz").size == 0
    with h5py.File(lab.output) as file:
        bad = file["bad_electrodes"]
        assert np.argwhere(bad[:]).tolist() == [[2, 10], [3, 10]]
        assert bad.attrs["faults"][bad[2, 10]] == "lifted"


def test_a_current_that_leaks_to_ground_is_told_from_a_dry_sensor(lab: Lab) -> None:
    # The potentials of a current that enters at one electrode and leaves through all, for each electrode.
    monopoles = -np.cumsum(potentials(), axis=0) + potentials()
    monopoles -= monopoles.mean(axis=0)
    leaking = write_eit(lab.folder / "leaking.eit", potentials() + monopoles)
    assert "leaks to ground" in lab.refusal(leaking, "--reference", leaking)
    dry = write_eit(lab.folder / "dry.eit", np.random.default_rng(1).normal(0, 0.002, (16, 16)))
    assert "dry or unplugged" in lab.refusal(dry, "--reference", dry)


def test_the_imaginary_part_of_real_voltages_is_blank(lab: Lab) -> None:
    lab.configure(part="imaginary")
    reference = write_eit(lab.folder / "empty.eit", potentials())
    frame = write_eit(lab.folder / "frame.eit", potentials(SPOT))
    assert np.abs(lab.images(frame, "--reference", reference)).max() < 1e-3


@pytest.mark.parametrize("electrode", range(1, 17))
def test_scene2_survives_any_lifted_electrode(lab: Lab, data_dir: Path, electrode: int) -> None:
    simulated = data_dir / "simulated"
    lab.config = simulated / "time.json"
    frame = lift(simulated / "scene2/frame_00001.eit", lab.folder / "frame.eit", electrode)
    lab.run(lab.command(frame, "--reference", simulated / "empty"))
    assert (np.flatnonzero(lab.read("bad_electrodes")) + 1).tolist() == [electrode]
    score = lab.run([str(lab.program), "score", str(lab.output), str(simulated / "scene2.truth.h5"), "--json"])
    assert json.loads(score)["cc"] >= 0.85


def test_the_high_frequencies_of_a_real_sweep_are_flagged(lab: Lab, data_dir: Path) -> None:
    sensor = {"diameter_mm": 190, "electrodes": 32, "electrode_width_mm": 6, "first_electrode_deg": 0}
    lab.config.write_text(json.dumps({"sensor": sensor, "imaging": {"baseline_frames": 1}}))
    summary = lab.run(lab.command(data_dir / "sciospec-10freq-32el"))
    assert "1000000 Hz do not fit the model" in summary
    assert lab.read("untrusted_frequencies_hz").tolist() == lab.read("frequencies_hz")[1:].tolist()
    assert not lab.read("bad_electrodes").any()
    images = lab.read()
    assert np.isfinite(images).all()
    # In frame 5 the target is near electrode 25: three quarters of a turn clockwise, at the top.
    row, column = np.unravel_index(images[4, 0].argmin(), (64, 64))
    assert row < 24
    assert abs(column - 32) < 10
    assert "leaks to ground" in lab.refusal(data_dir / "sciospec-10freq-32el", "--select-frequencies", "2:4")
