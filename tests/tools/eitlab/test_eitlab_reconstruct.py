"""eitlab reconstruct: baselines, the output file, and what it never does to files."""

import contextlib
import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from lab_support import SPOT, Lab, potentials, shows, write_eit
from PIL import Image


@pytest.fixture
def lab(bin_dir: Path, tmp_path: Path) -> Lab:
    return Lab(bin_dir / "eitlab", tmp_path)


@pytest.fixture
def recording(lab: Lab) -> Path:
    """Two empty frames, then an object that is twice as strong at the lower of two frequencies."""
    for number, spot in enumerate([None, None, SPOT, -SPOT], start=8):
        write_eit(lab.folder / "run" / f"run_{number}.eit", potentials(spot), potentials(spot, 0.005))
    lab.configure(baseline_frames=2)
    return lab.folder / "run"


def test_every_frame_set_gets_an_image_set(lab: Lab, recording: Path) -> None:
    images = lab.images(recording)
    assert images.shape == (4, 2, 64, 64)
    assert images.dtype == np.float32
    assert np.abs(images[:2]).max() < 1e-3
    assert shows(images[2, 0])
    assert shows(images[3, 1], -SPOT)
    assert images[2, 0].min() / images[2, 1].min() == pytest.approx(2, rel=0.3)

    mask = lab.read("mask")
    assert mask.sum() == 3228
    assert not images[..., mask == 0].any()
    assert lab.read("frequencies_hz").tolist() == [10000, 20000]
    assert lab.read("medium")[0] == pytest.approx(1, abs=1e-3)
    assert lab.read("iterations").shape == lab.read("residual").shape == (4,)
    with h5py.File(lab.output) as file:
        assert (file.attrs["method"], file.attrs["format_version"]) == ("linear", 1)


def test_live_results_repeat_and_follow_the_seed(lab: Lab, recording: Path) -> None:
    lab.configure(baseline_frames=2, cold_iterations=20, warm_iterations=2)
    first, again, other = (lab.images(recording, "--method", "live", "--seed", seed) for seed in (3, 3, 4))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_reference_is_the_mean_of_its_frames(lab: Lab) -> None:
    write_eit(lab.folder / "empty/e_1.eit", potentials(-SPOT, 0.01))
    write_eit(lab.folder / "empty/e_2.eit", potentials(-SPOT, -0.01))
    image = lab.images(write_eit(lab.folder / "one.eit", potentials(SPOT)), "--reference", "empty")[0, 0]
    assert shows(image)
    assert image.max() < -0.3 * image.min()


def test_frequency_difference_needs_no_baseline(lab: Lab) -> None:
    lab.configure(mode="frequency-difference", reference_hz=10000)
    images = lab.images(write_eit(lab.folder / "one.eit", potentials(SPOT), potentials()))
    assert shows(-images[0, 0])
    assert lab.read("frequencies_hz").tolist() == [20000]


def test_an_unusable_frame_keeps_its_place(lab: Lab, recording: Path) -> None:
    (recording / "run_7.eit").write_text("11\n2\ncut")
    write_eit(recording / "run_10.eit", potentials(SPOT), potentials() * np.nan)
    report = lab.run(lab.command(recording))
    images = lab.read()
    assert np.isnan(images).all(axis=(1, 2, 3)).tolist() == [True, False, False, True, False]
    assert shows(images[4, 0], -SPOT)
    assert "run_7.eit" in report
    assert "2 unusable frame sets" in report


def test_what_would_give_a_blank_or_a_wrong_image_is_refused(lab: Lab, recording: Path) -> None:
    single = write_eit(lab.folder / "one.eit", potentials(SPOT))
    assert "--reference" in lab.refusal(single)
    assert "10000, 20000 Hz" in lab.refusal(single, "--reference", recording)
    assert "nan.eit" in lab.refusal(write_eit(lab.folder / "nan.eit", potentials() * np.nan), "--reference", single)
    assert "No such file" in lab.refusal(lab.folder / "absent")
    assert "from 1 to 4" in lab.refusal(recording, "--png", "p.png", "--png-frame", 5)
    assert "paper" in lab.run(lab.command(recording, "--method", "best"), status=2)


@pytest.mark.parametrize("link", ["", "symbolic", "hard"])
@pytest.mark.parametrize("victim", ["settings.json", "run/run_9.eit", "reference"])
def test_an_input_is_never_overwritten(lab: Lab, recording: Path, victim: str, link: str) -> None:
    reference = write_eit(lab.folder / "reference", potentials(), potentials())
    target = lab.folder / victim
    content = target.read_bytes()
    if link:
        (os.symlink if link == "symbolic" else os.link)(target, lab.output)
    else:
        lab.output = target
    expected = "has the extension" if target.suffix and not link else "never overwritten"
    assert expected in lab.refusal(recording, "--reference", reference)
    assert target.read_bytes() == content


def test_output_problems_come_before_the_work(lab: Lab, recording: Path) -> None:
    lab.configure(baseline_frames=2, method="paper", cold_iterations=1_000_000)
    assert "cannot write" in lab.refusal(recording, "--png", "absent/p.png")
    lab.output = lab.folder / "out"
    assert "one file" in lab.refusal(recording, "--png", lab.output)
    lab.output = recording
    assert "Choose another output" in lab.refusal(recording)


def test_a_full_disk_leaves_the_old_output(lab: Lab, recording: Path) -> None:
    lab.output.write_text("old")
    message = lab.run(["sh", "-c", 'ulimit -f 64; exec "$@"', "sh", *lab.command(recording)], status=2)
    assert "File too large" in message
    assert message.count("\n") == 1
    assert lab.output.read_text() == "old"
    assert not list(lab.folder.glob(".*"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_leaves_the_old_output(lab: Lab, recording: Path, stop: signal.Signals) -> None:
    lab.configure(baseline_frames=2, method="paper", cold_iterations=1_000_000, warm_iterations=1_000_000)
    lab.output.write_text("old")
    process = subprocess.Popen(lab.command(recording), preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL))
    try:
        while process.poll() is None and not any(part.stat().st_size for part in lab.folder.glob(".*.part")):
            time.sleep(0.01)
        process.send_signal(stop)
        assert process.wait(60) == -stop
    finally:
        process.kill()
    assert lab.output.read_text() == "old"
    assert not list(lab.folder.glob(".*"))


def test_only_a_terminal_gets_a_progress_bar(lab: Lab, recording: Path) -> None:
    ours, theirs = pty.openpty()
    subprocess.run(lab.command(recording), stderr=theirs, check=True)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # The end of a pseudo-terminal's output is an error.
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    assert b"###] 4/4" in shown
    assert "###" not in lab.run(lab.command(recording))


def test_the_picture_shows_a_resistive_object_in_blue_on_one_scale(lab: Lab, recording: Path) -> None:
    write_eit(recording / "run_11.eit", potentials(-SPOT, 0.002), potentials())
    assert "p.png: frame 3" in lab.run(lab.command(recording, "--png", "p.png"))
    row = np.array(Image.open(lab.folder / "p.png").convert("RGB"), dtype=int)[39 + int(128 * (1 - SPOT.imag))]
    first, second = (row[left + int(128 * (1 + SPOT.real))] for left in (12, 280))
    assert first[2] > first[0] + 50
    assert sum(second) > sum(first) + 100
    assert "p.png: frame 4" in lab.run(lab.command(recording, "--png", "p.png", "--png-frame", 4))
