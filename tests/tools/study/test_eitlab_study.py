"""eitlab simulate and eitlab study, as a researcher would use them."""

import csv
import json
import subprocess
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest

SCENES = Path(__file__).resolve().parents[3] / "config" / "scenes"
SMALL = {
    "sensor": {"diameter_mm": 16, "electrodes": 16, "electrode_width_mm": 1},
    "frequencies_hz": [1000, 2000],
    "imaging": {"grid": 32},
    "objects": [{"shape": "disc", "x_mm": 3, "y_mm": 2, "radius_mm": 2, "conductivity": [0.5, 0.7]}],
}


def eitlab(bin_dir: Path, folder: Path, *arguments: object, status: int = 0) -> str:
    command = [str(word) for word in (bin_dir / "eitlab", *arguments)]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert result.returncode == status, result.stderr
    return result.stdout if status == 0 else result.stderr


def write_scene(folder: Path, **changes: object) -> Path:
    file = folder / "small.json"
    file.write_text(json.dumps(SMALL | changes))
    return file


def read(file: Path, name: str) -> np.typing.NDArray[Any]:
    with h5py.File(file) as content:
        return np.array(content[name])


def read_runs(folder: Path) -> list[dict[str, str]]:
    return list(csv.DictReader((folder / "study" / "study.csv").read_text().splitlines()))


@pytest.mark.parametrize("name", ["shapes", "repeated", "contrast"])
def test_a_shipped_scene_is_simulated_imaged_and_scored(bin_dir: Path, tmp_path: Path, name: str) -> None:
    eitlab(bin_dir, tmp_path, "simulate", SCENES / f"{name}.json")
    options = ["--config", f"{name}.settings.json", "--output", "out.h5", "--method", "admm-mmv"]
    eitlab(bin_dir, tmp_path, "reconstruct", f"{name}.h5", *options)
    assert json.loads(eitlab(bin_dir, tmp_path, "score", "out.h5", f"{name}.truth.h5", "--json"))["cc"] > 0.75


@pytest.mark.parametrize(
    ("shape", "area_mm2", "centre_mm"),
    [
        ({"shape": "disc", "radius_mm": 2}, 4 * np.pi, 3 + 2j),
        ({"shape": "rectangle", "width_mm": 4, "height_mm": 2, "angle_deg": 30}, 8, 3 + 2j),
        # Its centroid lies a sixth of its height behind its middle, and it points left.
        ({"shape": "triangle", "width_mm": 4, "height_mm": 3, "angle_deg": 90}, 6, 3.5 + 2j),
    ],
)
def test_the_truth_has_the_area_and_centre_of_its_shape(
    bin_dir: Path, tmp_path: Path, shape: dict[str, object], area_mm2: float, centre_mm: complex
) -> None:
    scene = write_scene(tmp_path, objects=[shape | {"x_mm": 3, "y_mm": 2, "conductivity": 0.25}])
    eitlab(bin_dir, tmp_path, "simulate", scene)
    share = read(tmp_path / "small.truth.h5", "images")[0, 1] / -0.75
    across = np.arange(32) / 2 - 7.75
    assert share.sum() / 4 == pytest.approx(area_mm2, rel=0.01)
    assert (share * (across - 1j * across[:, None])).sum() / share.sum() == pytest.approx(centre_mm, abs=0.02)


def test_susceptance_gives_imaginary_voltages(bin_dir: Path, tmp_path: Path) -> None:
    disc = {"shape": "disc", "x_mm": 3, "y_mm": 2, "radius_mm": 2, "conductivity": 0.5, "susceptance": [0.2, -0.2]}
    eitlab(bin_dir, tmp_path, "simulate", write_scene(tmp_path, objects=[disc], snr_db=200))
    first, second = read(tmp_path / "small.h5", "raw/volts")[0]
    assert np.abs(first.imag).max() > 1e-3 * np.abs(first.real).max()
    assert first == pytest.approx(second.conj(), abs=1e-6)


def test_a_time_course_is_recorded_with_its_truth(bin_dir: Path, tmp_path: Path) -> None:
    """The shipped culture, with fewer frame sets and the faster mesh."""
    text = (SCENES / "culture.json").read_text().replace('"frames": 13', '"frames": 4, "mesh": "medium"')
    (tmp_path / "culture.json").write_text(text)
    eitlab(bin_dir, tmp_path, "simulate", "culture.json")
    truth = tmp_path / "culture.truth.h5"
    hours = np.array([0, 24, 48, 72])
    assert read(truth, "hours") == pytest.approx(hours)
    assert read(tmp_path / "culture.h5", "raw/elapsed_s") == pytest.approx(3600 * hours)

    def read_column(name: str) -> np.typing.NDArray[Any]:
        return read(truth, f"true_spheroids/{name}")[:, 0]

    assert read_column("x_mm") + 1j * read_column("y_mm") == pytest.approx([2 - 1.5j] * 4)
    diameters_mm, living_mm = read_column("diameter_mm"), read_column("living_diameter_mm")
    assert diameters_mm == pytest.approx(0.7 * 2 ** (np.array([0, 24, 39.6, 46.8]) / 72))
    assert read_column("viability") == pytest.approx([1, 1, 0.3 + 0.7 * np.exp(-1.2), 0.3 + 0.7 * np.exp(-3.6)])
    assert living_mm[:2] == pytest.approx(diameters_mm[:2])
    assert (living_mm[2:] < 0.85 * diameters_mm[2:]).all()
    contrast = read(truth, "images")[:, 0].sum(axis=(1, 2))
    assert contrast[1] == pytest.approx(2 * contrast[0], rel=0.02)

    # Four-electrode voltages follow the medium's resistivity, up to the few percent by which the depth changes.
    medium = read(truth, "medium")
    assert medium == pytest.approx(np.exp(0.03 * hours / 24) * [1, 1, 0.9, 1], rel=0.015)
    volts = read(tmp_path / "culture.h5", "raw/volts").reshape(len(hours), -1, 16)
    magnitudes = np.median(np.abs(np.diff(volts)), axis=(1, 2))
    assert magnitudes / magnitudes[0] == pytest.approx(1 / medium, rel=0.05)

    options = ["--config", "culture.settings.json", "--output", "out.h5", "--method", "linear"]
    eitlab(bin_dir, tmp_path, "reconstruct", "culture.h5", *options)
    assert read(tmp_path / "out.h5", "images").shape == read(truth, "images").shape


def test_noise_follows_the_seed_and_the_snr(bin_dir: Path, tmp_path: Path) -> None:
    scene = write_scene(tmp_path, frames=50)

    def volts(*options: object) -> np.typing.NDArray[Any]:
        eitlab(bin_dir, tmp_path, "simulate", scene, *options)
        return read(tmp_path / "small.h5", "raw/volts")

    first = volts()
    assert (first == volts()).all()
    assert (first != volts("--seed", 2)).any()
    assert volts("--snr-db", 40).std(axis=0).mean() == pytest.approx(10 * first.std(axis=0).mean(), rel=0.01)


def test_simulate_never_overwrites_measurements(bin_dir: Path, tmp_path: Path) -> None:
    scene = write_scene(tmp_path)
    eitlab(bin_dir, tmp_path, "simulate", scene)
    with h5py.File(tmp_path / "small.h5", "r+") as content:
        content.attrs.modify("instrument", "01-0019")
    assert "never overwritten" in eitlab(bin_dir, tmp_path, "simulate", scene, status=2)
    assert not list(tmp_path.glob(".*"))


def test_simulate_never_overwrites_edited_settings(bin_dir: Path, tmp_path: Path) -> None:
    settings = tmp_path / "small.settings.json"
    eitlab(bin_dir, tmp_path, "simulate", write_scene(tmp_path))
    eitlab(bin_dir, tmp_path, "simulate", write_scene(tmp_path, imaging={"grid": 64}))
    assert json.loads(settings.read_text())["imaging"]["grid"] == 64
    edited = settings.read_text() + "// mine"
    settings.write_text(edited)
    assert "Kept your" in eitlab(bin_dir, tmp_path, "simulate", "small.json", "--seed", 2)
    assert "never overwritten" in eitlab(bin_dir, tmp_path, "simulate", write_scene(tmp_path), status=2)
    assert settings.read_text() == edited
    assert (tmp_path / "small.h5").exists()


@pytest.mark.parametrize("words", ["simulate small.json --snr-db", "study --paper-rate", "export . --scale"])
def test_nan_is_no_value_for_an_option(bin_dir: Path, tmp_path: Path, words: str) -> None:
    assert "not a number" in eitlab(bin_dir, tmp_path, *words.split(), "nan", status=2)


def test_a_run_with_no_image_is_marked(bin_dir: Path, tmp_path: Path) -> None:
    short_circuit = {"shape": "disc", "x_mm": 0, "y_mm": 0, "radius_mm": 8, "conductivity": 10000}
    eitlab(
        bin_dir, tmp_path, "study", write_scene(tmp_path, objects=[short_circuit]), "--methods", "linear", "--no-sweep"
    )
    assert [run["imaged"] for run in read_runs(tmp_path)] == ["0"] * 3
    assert "| 3 (3 blank) |" in (tmp_path / "study" / "study.md").read_text()


def test_a_study_resumes_and_never_mixes_options(bin_dir: Path, tmp_path: Path) -> None:
    scene = write_scene(tmp_path)
    quick = ["--width", 2, "--deep-eit-iterations", 2, "--no-sweep", "--methods", "paper,deep-eit,linear"]

    def study(*options: object, status: int = 0) -> str:
        return eitlab(bin_dir, tmp_path, "study", scene, *quick, *options, status=status)

    assert "no run" in study("--report", status=2)
    assert "7 of 7 runs" in study("--seeds", 1, "--paper-iterations", 2)
    first = read_runs(tmp_path)
    cut, flipped = sorted((tmp_path / "study" / "runs").iterdir())[:2]
    cut.write_bytes(cut.read_bytes()[:-100])
    flipped.write_bytes(flipped.read_bytes()[:-200] + b"x" + flipped.read_bytes()[-199:])
    assert "9 of 14 runs" in study("--seeds", 2, "--paper-iterations", 2)
    both = read_runs(tmp_path)
    assert [run["rie"] for run in both[:7]] == [run["rie"] for run in first]
    linear = [float(run["rie"]) for run in both if run["method"] == "linear"]
    expected = f"| small | linear | {np.mean(linear):.3f} ± {np.std(linear, ddof=1):.3f} |"
    assert expected in (tmp_path / "study" / "study.md").read_text()

    mine = tmp_path / "study" / "study-figures" / "mine.png"
    mine.touch()
    study("--seeds", 1, "--paper-iterations", 3, "--report")
    assert mine.exists()
    assert [run["method"] for run in read_runs(tmp_path)] == ["deep-eit", "linear"]
    assert not list((tmp_path / "study" / "study-figures").glob("*paper*"))


def test_two_processes_share_a_noise_sweep(bin_dir: Path, tmp_path: Path) -> None:
    command = [bin_dir / "eitlab", "study", write_scene(tmp_path), "--methods", "linear", "--seeds", "1"]
    both = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert sum(process.communicate()[0].count("seed 1") for process in both) == 10
    assert [process.returncode for process in both] == [0, 0]
    cc = {run["change_snr_db"]: float(run["cc"]) for run in read_runs(tmp_path)}
    assert cc["10"] < cc["30"] < cc["90"] + 0.01
    figure = ElementTree.parse(tmp_path / "study" / "study-figures" / "noise-cc.svg")
    assert "linear" in figure.getroot().itertext()


def test_admm_mmv_on_scenes_of_another_solver(bin_dir: Path, data_dir: Path, tmp_path: Path) -> None:
    folder, scores = data_dir / "simulated", []
    options = ["--config", folder / "time.json", "--reference", folder / "empty", "--method", "admm-mmv"]
    for number in range(1, 5):
        eitlab(bin_dir, tmp_path, "reconstruct", folder / f"scene{number}", *options, "--output", "out.h5")
        printed = eitlab(bin_dir, tmp_path, "score", "out.h5", folder / f"scene{number}.truth.h5", "--json")
        scores.append(json.loads(printed)["cc"])
    assert np.mean(scores) > 0.8
