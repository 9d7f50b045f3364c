"""Images the public and simulated recordings with `eitlab`, and measures the images against what is known of them."""

import csv
import json
import struct
import subprocess
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

EXAMPLES = Path(__file__).resolve().parent.parent / "config" / "examples"
SCENES = ("scene1", "scene2", "scene3", "scene4")
# Centre and radius, in radii: around each of the two spheroids, and the whole sensor.
CULTURE_REGIONS = ((0.37 + 0.25j, 0.33), (-0.4 - 0.3j, 0.33), (0j, 1.0))


def read_images(file: Path) -> Array:
    with h5py.File(file) as opened:
        return np.array(opened["images"])


def places(size: int) -> Array:
    """Each pixel's centre as x + iy, in radii."""
    across = (2 * np.arange(size) + 1) / size - 1
    return np.asarray(across - 1j * across[:, None])


def centre(weights: Array) -> complex:
    return complex((weights * places(len(weights))).sum() / weights.sum())


def spots(found: Array) -> list[Array]:
    """The connected parts of a boolean image."""
    left, parts = found.copy(), []
    while left.any():
        part = np.zeros_like(left)
        part.flat[left.argmax()] = True
        while True:
            wide = np.pad(part, 1)
            grown = left & (part | wide[2:, 1:-1] | wide[:-2, 1:-1] | wide[1:-1, 2:] | wide[1:-1, :-2])
            if (grown == part).all():
                break
            part = grown
        parts.append(part)
        left &= ~part
    return parts


def read_ktc_truth(file: Path) -> Array:
    """The file holds one compressed 256 x 256 array, whose values end it."""
    content = zlib.decompress(file.read_bytes()[136:])
    for kind, code in (("u1", 2), ("<f8", 9)):
        size = 256 * 256 * np.dtype(kind).itemsize
        if content[-size - 8 : -size] == struct.pack("<II", code, size):
            return np.frombuffer(content[-size:], kind).reshape(256, 256).T
    raise ValueError(f"{file} is not a KTC truth")


def remove_ktc_electrodes(source: Path, target: Path, level: int) -> Path:
    """Copies a KTC file, with NaN for each value that the challenge withholds at that level."""
    content, variables = source.read_bytes(), []
    header, offset = content[:128], 128
    while offset < len(content):
        size = struct.unpack_from("<I", content, offset + 4)[0]
        variables.append(bytearray(zlib.decompress(content[offset + 8 : offset + 8 + size])))
        offset += 8 + size

    def view_values(name: bytes, count: int) -> Array:
        variable = next(variable for variable in variables if name in variable[:64])
        return np.frombuffer(variable, "<f8", count, len(variable) - 8 * count)

    removed_count = 2 * (level - 1)
    volts = view_values(b"Uel", 76 * 31).reshape(76, 31)
    volts[view_values(b"Inj", 76 * 32).reshape(76, 32)[:, :removed_count].any(axis=1)] = np.nan
    volts[:, :removed_count] = np.nan
    assert np.isfinite(volts).sum() == (2356, 1624, 1404, 1200, 1012, 630, 513)[level - 1]
    target.write_bytes(header + b"".join(variables))
    return target


def lift_electrodes(source: Path, target: Path, electrodes: list[int]) -> Path:
    """Copies a directory of .eit frames, in which those electrodes, from 1, then read 0 and drive no current."""
    target.mkdir(exist_ok=True)
    for file in source.glob("*.eit"):
        lines, is_drive_lifted = file.read_text().splitlines(), False
        for number in range(int(lines[0]), len(lines)):
            values = np.array(lines[number].split(), float).reshape(-1, 2)
            if len(values) == 1:
                is_drive_lifted = bool(np.isin(values, electrodes).any())
                continue
            values[slice(None) if is_drive_lifted else np.array(electrodes) - 1] = 0
            lines[number] = "\t".join(f"{value:.8e}" for value in values.flat)
        (target / file.name).write_text("\n".join(lines) + "\n")
    return target


def measure_wrong_sign(image: Array, sign: int) -> tuple[float, float]:
    """In the log of the conductivity ratio: the wrong sign's sum and peak, over the right sign's."""
    logs = sign * np.log1p(image)
    return float(-logs[logs < 0].sum() / logs[logs > 0].sum()), float(-logs.min() / logs.max())


def correlate_with_authors(images: Array, data: Path) -> float:
    """The mean over the frequencies, with the MAIP authors' own image of case2_sim."""
    mask = abs(places(64)) <= 1
    pairs = zip(images, np.load(data / "maip" / "case2_sim.authors.npy"), strict=True)
    return float(np.mean([np.corrcoef(-image[mask], expected[mask])[0, 1] for image, expected in pairs]))


def with_drift(source: Path, target: Path, drift: float) -> Path:
    """Copies a folder of .eit frames, as if every conductivity rose evenly from the first to the last."""
    target.mkdir(exist_ok=True)
    files = sorted(source.glob("*.eit"))
    for file, medium in zip(files, np.linspace(1, 1 + drift, len(files)), strict=True):
        lines = file.read_text().splitlines()
        for number in range(int(lines[0]), len(lines)):
            if len(words := lines[number].split()) > 2:
                lines[number] = "\t".join(f"{float(word) / medium:.8e}" for word in words)
        (target / file.name).write_text("\n".join(lines) + "\n")
    return target


def ktc_similarity(a: Array, b: Array) -> float:
    """The challenge's SSIM: a Gaussian window of 80 pixels, cut at 160 and renormalised at the edges."""
    gaps = np.arange(256) - np.arange(256)[:, None]
    window = np.exp(-(gaps**2) / (2 * 80**2)) * (abs(gaps) <= 160)
    window /= window.sum(axis=1, keepdims=True)
    ma, mb, aa, bb, ab = (window @ image @ window.T for image in (a, b, a * a, b * b, a * b))
    above = (2 * ma * mb + 1e-4) * (2 * (ab - ma * mb) + 9e-4)
    return float((above / ((ma**2 + mb**2 + 1e-4) * (aa - ma**2 + bb - mb**2 + 9e-4))).mean())


@dataclass(frozen=True)
class Scored:
    """Per frame."""

    rie: Array
    cc: Array
    images: Array
    truth: Array

    def summed_contrast(self) -> Array:
        """[frame, frequency]: the images summed inside the true objects, over the truth's sum."""
        return np.asarray((self.images * (self.truth != 0)).sum(axis=(2, 3)) / self.truth.sum(axis=(2, 3)))

    def trend_error(self, place: complex, radius: float) -> float:
        """The largest error of a circle's mean pixel, as a share of the true curve's peak at that frequency."""
        circle = abs(places(self.images.shape[-1]) - place) < radius
        found, true = self.images[..., circle].mean(axis=-1), self.truth[..., circle].mean(axis=-1)
        return float((abs(found - true) / abs(true).max(axis=0)).max())

    def totals(self) -> Array:
        """[frame, frequency]: the sum over the whole image, over the truth's."""
        return np.asarray(self.images.sum(axis=(2, 3)) / self.truth.sum(axis=(2, 3)))

    def total_spread(self) -> float:
        """How far the largest sum over a whole image exceeds the smallest, as a share of that."""
        totals = abs(self.images[:, 0].sum(axis=(1, 2)))
        return float(totals.max() / totals.min() - 1)

    def misses(self) -> list[float]:
        """Per frame, from the centre of what lies beyond half of the peak to the true centre, in radii."""
        pairs = zip(self.images[:, 0], self.truth[:, 0], strict=True)
        return [abs(centre(image * (image < image.min() / 2)) - centre(truth)) for image, truth in pairs]


@dataclass(frozen=True)
class Target:
    case: str
    miss: float  # In radii, to the nearest spot of the right sign.
    contrast: float  # That spot's largest magnitude.


@dataclass(frozen=True)
class Survey:
    eitlab: Path
    data: Path
    scratch: Path

    def images(self, source: Path, settings: Path, reference: Path | None = None, **imaging: object) -> Array:
        """`imaging` is added to the settings."""
        if imaging:
            changed = json.loads(settings.read_text())
            changed["imaging"] = changed.get("imaging", {}) | imaging
            settings = self.scratch / "settings.json"
            settings.write_text(json.dumps(changed))
        command = [self.eitlab, "reconstruct", source, "--config", settings, "--output", self.scratch / "out.h5"]
        subprocess.run(
            [str(word) for word in command + (["--reference", reference] if reference else [])],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        return read_images(self.scratch / "out.h5")

    def read_output(self, name: str) -> Array:
        """Of the last reconstruction."""
        with h5py.File(self.scratch / "out.h5") as file:
            return np.array(file[name])

    def image_maip(self, name: str, **imaging: object) -> Array:
        """[frequency, row, column], of one of the MAIP authors' tables."""
        np.save(self.scratch / "table.npy", np.load(self.data / "maip" / "voltages.npz")[name])
        return np.asarray(self.images(self.scratch / "table.npy", EXAMPLES / "maip.json", None, **imaging)[0])

    def image_field_input(self, name: str) -> Array:
        directory = self.data / "field-inputs" / name
        return np.asarray(
            self.images(directory / "scene.csv", directory / "settings.json", directory / "empty.csv")[0, 0]
        )

    def score_lifted(self, first_electrode: int) -> float:
        """The CC of scene2 without three neighbouring electrodes, further than 0.5 radii from them."""
        directory = self.data / "simulated"
        sensor = json.loads((directory / "time.json").read_text())["sensor"]
        indices = (first_electrode - 1 + np.arange(3)) % 16
        source = lift_electrodes(directory / "scene2", self.scratch / "lifted", list(indices + 1))
        images = self.images(source, directory / "time.json", directory / "empty")[0]
        angles = np.deg2rad(sensor["first_electrode_deg"] + (-22.5 if sensor["clockwise"] else 22.5) * indices)
        mask = (abs(places(64)) <= 1) & (abs(places(64)[..., None] - np.exp(1j * angles)) > 0.5).all(axis=-1)
        pairs = zip(images, read_images(directory / "scene2.truth.h5")[0], strict=True)
        return float(np.mean([np.corrcoef(image[mask], truth[mask])[0, 1] for image, truth in pairs]))

    def simulated(self, name: str, drift: float = 0, **imaging: object) -> Scored:
        """Over the frames, every conductivity rises by the share `drift`."""
        folder = self.data / "simulated"
        settings, reference = {"spectral": ("frequency", None), "well": ("well", folder / "well-empty")}.get(
            name, ("time", folder / "empty")
        )
        source = with_drift(folder / name, self.scratch / "drifted", drift) if drift else folder / name
        images = self.images(source, folder / f"{settings}.json", reference, **imaging)
        truth = folder / f"{name}.truth.h5"
        printed = subprocess.check_output([self.eitlab, "score", self.scratch / "out.h5", truth, "--json"])
        rie, cc = np.array([(frame["rie"], frame["cc"]) for frame in json.loads(printed)["frames"]]).T
        return Scored(rie, cc, images, read_images(truth))

    def kit4(self) -> list[Target]:
        folder = self.data / "kit4"
        rows = list(csv.DictReader((folder / "targets.csv").read_text().splitlines()))
        images = {
            case: self.images(folder / f"datamat_{case}.mat", EXAMPLES / "kit4.json", folder / "datamat_1_0.mat")[0, 0]
            for case in {row["case"] for row in rows}
        }
        targets = []
        for row in rows:
            image = images[row["case"]] * (1 if row["kind"] == "conductive" else -1)
            place = complex(float(row["x"]), float(row["y"]))
            found = [(abs(centre(image * spot) - place), image[spot].max()) for spot in spots(image > 0.2)]
            targets.append(Target(row["case"], *min(found, default=(np.inf, 0))))
        return targets

    def ktc(self, level: int = 1) -> list[float]:
        """Each target's score, with the log of the conductivity ratio thresholded at 0.35 of its largest magnitude."""
        folder, scores = self.data / "ktc2023", []
        for number in range(1, 5):
            source = remove_ktc_electrodes(folder / f"data{number}.mat", self.scratch / "data.mat", level)
            image = self.images(source, EXAMPLES / "ktc2023.json", folder / "ref.mat")[0, 0]
            assert self.read_output("reliable").all()
            logs = np.kron(np.log1p(image), np.ones((4, 4)))
            logs /= abs(logs).max()
            truth = read_ktc_truth(folder / f"true{number}.mat")
            classes = ((logs < -0.35, truth == 1), (logs > 0.35, truth == 2))
            scores.append(float(np.mean([ktc_similarity(1.0 * found, 1.0 * true) for found, true in classes])))
        return scores
