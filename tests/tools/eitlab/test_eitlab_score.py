"""eitlab score, against NumPy."""

import itertools
import json
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from lab_support import Array

RANDOM = np.random.default_rng(1)
MASK = RANDOM.random((8, 6)) < 0.7
TRUTH = RANDOM.normal(size=(3, 3, 8, 6)) * MASK
IMAGES = 5 * (TRUTH + 0.5 * RANDOM.normal(size=TRUTH.shape) * MASK)


def write(file: Path, images: Array) -> Path:
    with h5py.File(file, "w") as content:
        content["images"] = images
        content["mask"] = MASK
    return file


def score(bin_dir: Path, *arguments: object) -> subprocess.CompletedProcess[str]:
    command = [str(word) for word in (bin_dir / "eitlab", "score", *arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def similarity(a: Array, b: Array) -> float:
    """Wang's SSIM, window by window."""
    window = np.exp(-np.array([[2, 1, 2], [1, 0, 1], [2, 1, 2]]) / (2 * 0.2**2)).ravel()
    values = []
    for row, column in np.argwhere(MASK):
        pair = [np.pad(image, 1, "edge")[row : row + 3, column : column + 3].ravel() for image in (a, b)]
        u, v = np.average(pair, axis=1, weights=window)
        spread = np.cov(pair, aweights=window, ddof=0)
        values.append((2 * u * v + 1e-4) * (2 * spread[0, 1] + 9e-4) / (u * u + v * v + 1e-4) / (spread.trace() + 9e-4))
    return float(np.mean(values))


def expected(frame: int) -> dict[str, float]:
    planes, true_planes = (each[frame] / np.abs(each[frame]).max() for each in (IMAGES, TRUTH))
    images, truth = planes[:, MASK], true_planes[:, MASK]
    return {
        "rie": np.mean(np.linalg.norm(images - truth, axis=1) / np.linalg.norm(truth, axis=1)),
        "cc": float(np.mean([np.corrcoef(a, b)[0, 1] for a, b in zip(images, truth, strict=True)])),
        "psnr": np.mean(np.log10(1 / np.mean((images - truth) ** 2, axis=1)) / 4),
        "mssim": float(np.mean([similarity(a, b) for a, b in zip(planes, true_planes, strict=True)])),
        "pa_mssim": float(np.mean([similarity(a, b) for a, b in itertools.combinations(planes, 2)])),
    }


def test_frames_with_images_are_scored_and_averaged(bin_dir: Path, tmp_path: Path) -> None:
    images = IMAGES.copy()
    images[1] = np.nan
    files = write(tmp_path / "out.h5", images), write(tmp_path / "truth.h5", TRUTH)
    result = json.loads(score(bin_dir, *files, "--json").stdout)
    assert result["frames"] == [pytest.approx(expected(0), rel=1e-5), None, pytest.approx(expected(2), rel=1e-5)]
    assert result["skipped"] == 1
    assert result["cc"] == pytest.approx((expected(0)["cc"] + expected(2)["cc"]) / 2, rel=1e-5)
    assert f"RIE {result['rie']:.4f}  CC {result['cc']:.4f}" in score(bin_dir, *files).stdout.splitlines()[-1]


def test_a_perfect_image_of_one_frequency_has_valid_json(bin_dir: Path, tmp_path: Path) -> None:
    file = write(tmp_path / "truth.h5", TRUTH[:, :1])
    frame = json.loads(score(bin_dir, file, file, "--json").stdout)["frames"][0]
    assert frame == pytest.approx({"rie": 0, "cc": 1, "psnr": 4, "mssim": 1, "pa_mssim": None})


def test_what_cannot_be_scored_is_refused(bin_dir: Path, tmp_path: Path) -> None:
    truth = write(tmp_path / "truth.h5", TRUTH)
    (tmp_path / "cut.h5").write_bytes(truth.read_bytes()[:1000])
    for file, message in [
        (write(tmp_path / "short.h5", IMAGES[:2]), "is 2 x 3 x 8 x 6"),
        (write(tmp_path / "flat.h5", IMAGES[0]), "3 dimensions"),
        (write(tmp_path / "nan.h5", IMAGES * np.nan), "NaN in every frame"),
        (tmp_path / "cut.h5", "damaged"),
        (tmp_path / "absent.h5", "No such file"),
    ]:
        result = score(bin_dir, file, truth)
        assert (result.returncode, result.stderr.count("\n")) == (2, 1)
        assert message in result.stderr
        assert file.name in result.stderr
