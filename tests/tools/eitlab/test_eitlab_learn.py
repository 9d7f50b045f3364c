"""`eitlab fmt` on a small W of a user's own, and `eitlab train` with the method `direct`."""

import json
import signal
import subprocess
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import h5py
import numpy as np
import pytest
from lab_support import SENSOR, Array, Lab, potentials, shows, sparse_variable, vector, write_eit, write_mat

SIDES = (14, 12, 10)
TINY = ("--channels", 8, "--steps", 60, "--rate", 0.025)

pytestmark = pytest.mark.xdist_group("learn")  # So that each model is trained once.


@pytest.fixture(scope="module", autouse=True)
def one_thread() -> Iterator[None]:
    """Threads that wait for each other crawl on a busy machine."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setenv("MKL_NUM_THREADS", "1")
        yield


def centres() -> Array:
    """[voxel, axis] in mm, x fastest."""
    z, y, x = np.meshgrid(*(np.arange(side) - (side - 1) / 2 for side in SIDES[::-1]), indexing="ij")
    return np.stack([x, y, z], axis=-1).reshape(-1, 3)


def blurring_weights() -> Array:
    spots = np.random.default_rng(1).uniform(-0.5, 0.5, (300, 3)) * SIDES
    return np.asarray(1e-8 * np.exp(-np.linalg.norm(spots[:, None] - centres(), axis=2) / 1.5))


def ball(centre: tuple[float, float, float], brightness: float) -> Array:
    return np.asarray(brightness * (np.linalg.norm(centres() - centre, axis=1) < 2.2))


class Fmt(Lab):
    def words(self, *words: object, weights: str = "w.npy") -> list[str]:
        setup = ["--weights", weights, "--grid", ",".join(map(str, SIDES)), "--voxel-mm", 1]
        return [str(word) for word in (self.program, "fmt", *words, *setup)]

    def __call__(self, *words: object, weights: str = "w.npy", status: int = 0) -> str:
        return self.run(self.words(*words, weights=weights), status)


@pytest.fixture(scope="module")
def fmt(bin_dir: Path, tmp_path_factory: pytest.TempPathFactory) -> Fmt:
    """With w.npy, a model of it, and two cases in y.npy and x.npy."""
    lab = Fmt(bin_dir / "eitlab", tmp_path_factory.mktemp("fmt"))
    truth = np.stack([ball((3, -1, 1), 40), ball((-3, 2, -1), 0.01)])
    for name, array in (("w", blurring_weights()), ("x", truth), ("y", truth @ blurring_weights().T)):
        np.save(lab.folder / f"{name}.npy", array)
    lab("train", "--output", "tiny.model", *TINY)
    return lab


def test_a_tiny_model_learns(fmt: Fmt) -> None:
    fmt("train", "--output", "raw.model", "--channels", 8, "--steps", 1)
    fmt("simulate", "--output", "cases.h5", "--phantoms", 10)
    printed = fmt("evaluate", "cases.h5", "--model", "tiny.model", "--model", "raw.model", "--json", "--png", "a.png")
    trained, raw, l2, l1 = json.loads(printed)["methods"]
    assert trained["nmse"] < 0.4 < 0.7 < raw["nmse"]
    assert max(trained["position_mm"], l2["position_mm"], l1["position_mm"]) < 1
    assert (fmt.folder / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("method", [("--model", "tiny.model"), ("--method", "l2", "--penalty", 1e-3)])
def test_own_measurements_come_back_in_place_and_to_scale(fmt: Fmt, method: tuple[object, ...]) -> None:
    fmt("reconstruct", "y.npy", "--output", "out.h5", *method)
    volumes = fmt.read("volumes")
    assert volumes.shape == (2, *SIDES[::-1])
    for found, truth in zip(volumes.reshape(2, -1), np.load(fmt.folder / "x.npy"), strict=True):
        assert np.square(found - truth).sum() < 0.5 * np.square(truth).sum()


def test_outputs_have_named_axes_and_units(fmt: Fmt) -> None:
    fmt("simulate", "--output", "out.h5", "--phantoms", 2, "--with-weights")
    with h5py.File(fmt.output) as file:
        axes = {name: [axis[0].name for axis in file[name].dims] for name in ("measurements", "truth", "weights")}
        assert axes == {
            "measurements": ["/case", "/measurement"],
            "truth": ["/case", "/z_mm", "/y_mm", "/x_mm"],
            "weights": ["/measurement", "/voxel"],
        }
        for name, side in zip(("x_mm", "y_mm", "z_mm"), SIDES, strict=True):
            assert file[name][:] == pytest.approx((np.arange(side) - (side - 1) / 2) * file.attrs["voxel_mm"])
            assert file[name].attrs["units"] == "mm"


def test_tables_read_alike_in_any_format_and_either_way_round(fmt: Fmt) -> None:
    light = np.load(fmt.folder / "y.npy")
    write_mat(fmt.folder / "both.mat", W=blurring_weights().T, y=light.T)
    np.savetxt(fmt.folder / "y.csv", light, delimiter=";", header="my light", comments="")
    results = []
    for source, weights in (
        (["y.npy"], "w.npy"),
        (["y.csv"], "w.npy"),
        (["both.mat", "--variable", "y", "--weights-variable", "W"], "both.mat"),
    ):
        fmt("reconstruct", *source, "--output", "out.h5", "--model", "tiny.model", weights=weights)
        results.append(fmt.read("volumes"))
    assert all(np.array_equal(result, results[0]) for result in results)


@pytest.mark.parametrize("cases", [1, 2])
def test_numbered_rows_and_columns_are_no_measurements(fmt: Fmt, cases: int) -> None:
    light = np.load(fmt.folder / "y.npy")[:cases]
    fmt("reconstruct", "y.npy", "--output", "out.h5", "--model", "tiny.model")
    expected = fmt.read("volumes")[:cases]
    for table, header, index in product((light, light.T), (False, True), (False, True)):
        rows = [[number + 1] * index + row for number, row in enumerate(table.tolist())]
        rows = [[""] * index + list(range(table.shape[1]))] * header + rows
        (fmt.folder / "numbered.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        fmt("reconstruct", "numbered.csv", "--output", "out.h5", "--model", "tiny.model")
        assert np.array_equal(fmt.read("volumes"), expected), (table.shape, header, index)


def test_darkness_gives_a_blank_volume(fmt: Fmt) -> None:
    np.save(fmt.folder / "dark.npy", np.zeros(300))
    fmt("reconstruct", "dark.npy", "--output", "out.h5", "--model", "tiny.model")
    assert not fmt.read("volumes").any()


def test_training_survives_slices_interrupts_and_kills_to_the_bit(fmt: Fmt) -> None:
    train = ("train", "--output", "sliced.model", *TINY)
    assert "again to go on" in fmt(*train, "--seconds", 0)
    assert "only 1 of its 60" in fmt("reconstruct", "y.npy", "--output", "out.h5", "--model", "sliced.model", status=2)
    for stop in (signal.SIGKILL, signal.SIGINT):
        with subprocess.Popen(fmt.words(*train), cwd=fmt.folder, stderr=subprocess.PIPE, text=True) as process:
            assert process.stderr is not None
            assert "step 6 of 60" in process.stderr.readline()
            process.send_signal(stop)
            process.communicate()  # Closing the pipe first would end the process by SIGPIPE.
        assert process.returncode == -stop
    assert "from step 1 of" not in fmt(*train)
    assert (fmt.folder / "sliced.model").read_bytes() == (fmt.folder / "tiny.model").read_bytes()


def test_no_model_is_replaced_and_training_replaces_no_file(fmt: Fmt) -> None:
    before = {name: (fmt.folder / name).read_bytes() for name in ("tiny.model", "y.npy")}
    assert "--steps: 60, not 70" in fmt("train", "--output", "tiny.model", "--channels", 8, "--steps", 70, status=2)
    (fmt.folder / "link.model").symlink_to("y.npy")
    (fmt.folder / "link.h5").symlink_to("tiny.model")
    assert "not a model file" in fmt("train", "--output", "link.model", status=2)
    assert "trained model" in fmt("simulate", "--output", "link.h5", status=2)
    assert "already" in fmt("train", "--output", "tiny.model", *TINY)
    assert all((fmt.folder / name).read_bytes() == content for name, content in before.items())


def test_damaged_models_are_refused(fmt: Fmt) -> None:
    whole = (fmt.folder / "tiny.model").read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in (9, 40, len(whole) // 2)]
    for content in (whole[:10], whole[:-1], whole + b"\n", *flipped):
        (fmt.folder / "bad.model").write_bytes(content)
        assert "damaged" in fmt("reconstruct", "y.npy", "--output", "out.h5", "--model", "bad.model", status=2)


def test_what_does_not_fit_is_refused(fmt: Fmt) -> None:
    np.save(fmt.folder / "other.npy", 2 * blurring_weights())
    np.save(fmt.folder / "hole.npy", np.where(np.arange(300) == 7, np.nan, 1))
    to_volumes = ("--output", "out.h5", "--model", "tiny.model")
    assert "another set-up (W: " in fmt("reconstruct", "y.npy", *to_volumes, weights="other.npy", status=2)
    assert "1680 voxels" in fmt("reconstruct", "y.npy", *to_volumes, weights="y.npy", status=2)
    assert "300 measurements" in fmt("reconstruct", "x.npy", *to_volumes, status=2)
    assert "row 8" in fmt("reconstruct", "hole.npy", *to_volumes, status=2)
    np.save(fmt.folder / "negative.npy", -blurring_weights())
    assert "above zero" in fmt("reconstruct", "y.npy", *to_volumes, weights="negative.npy", status=2)
    sparse = write_mat(fmt.folder / "sparse.mat")
    sparse.write_bytes(sparse.read_bytes() + sparse_variable("W"))
    assert '"W" is a sparse matrix' in fmt("reconstruct", "y.npy", *to_volumes, weights="sparse.mat", status=2)
    assert "--truth" in fmt("evaluate", "y.npy", status=2)
    assert "--target-mm" in fmt("simulate", "--output", "no.h5", "--target-mm", 30, status=2)
    assert "limit" in fmt("simulate", "--output", "no.h5", "--phantoms", 10**9, status=2)
    assert "not a number" in fmt("simulate", "--output", "no.h5", "--noise", "nan", status=2)


def test_the_papers_phantom(fmt: Fmt) -> None:
    fmt.run([str(fmt.program), "fmt", "simulate", "--pairs", "--phantoms", "1", "--noise", "0", "--output", "paper.h5"])
    with h5py.File(fmt.folder / "paper.h5") as file:
        truth, light = np.array(file["truth"][0]), np.array(file["measurements"][0]).reshape(24, 8, 21)
    assert truth.sum() * (15 / 16) ** 3 == pytest.approx(2 * np.pi * 1.5**2 * 5, rel=0.05)
    assert np.allclose(light, np.roll(light, 12, axis=0), rtol=1e-3, atol=0)
    assert np.allclose(light, light[:, ::-1], rtol=1e-3, atol=0)
    assert "another set-up" in fmt("evaluate", "paper.h5", status=2)


@pytest.fixture(scope="module")
def direct(bin_dir: Path, tmp_path_factory: pytest.TempPathFactory) -> Lab:
    """With direct.model for adjacent drive, and a frame in spot.eit to compare with empty.eit."""
    lab = Lab(bin_dir / "eitlab", tmp_path_factory.mktemp("direct"))
    write_eit(lab.folder / "empty.eit", potentials(), potentials())
    write_eit(lab.folder / "spot.eit", potentials(0.25 + 0.45j, 0.02), potentials(0.25 + 0.45j, 0.01))
    lab.configure(grid=32)
    words = (lab.program, "train", "empty.eit", "--config", lab.config, "--output", "direct.model", *TINY)
    lab.run([str(word) for word in words])
    return lab


@pytest.mark.parametrize("method", ["direct", "live"])
def test_a_tiny_model_finds_a_spot(direct: Lab, method: str) -> None:
    direct.configure(grid=32, method=method, model_file="direct.model")
    strong, weak = direct.images(Path("spot.eit"), "--reference", "empty.eit")[0]
    assert shows(strong)
    assert shows(weak)
    assert 1.3 < strong[strong < -0.05].sum() / weak[weak < -0.05].sum() < 3


def test_a_model_serves_its_pattern_in_any_order(direct: Lab) -> None:
    direct.configure(grid=32, method="direct", model_file="direct.model")
    np.save(direct.folder / "empty.npy", vector(potentials(), rotated=True))
    np.save(direct.folder / "spot.npy", vector(potentials(0.25 + 0.45j), rotated=True))
    assert shows(direct.images(Path("spot.npy"), "--reference", "empty.npy")[0, 0])


@pytest.mark.parametrize(
    ("sensor", "imaging", "words"),
    [
        ({"diameter_mm": 10}, {}, "diameter_mm: 15, not 10"),
        ({"clockwise": True}, {"method": "live"}, "clockwise: false, not true"),
        ({}, {"grid": 64}, "grid: 32, not 64"),
        ({}, {"model_file": "spot.eit"}, "not a model file"),
        ({}, {"model_file": "missing.model"}, "cannot read"),
    ],
)
def test_another_sensors_model_is_refused(
    direct: Lab, sensor: dict[str, object], imaging: dict[str, object], words: str
) -> None:
    imaging = {"grid": 32, "method": "direct", "model_file": "direct.model", **imaging}
    direct.config.write_text(json.dumps({"sensor": SENSOR | sensor, "imaging": imaging}))
    assert words in direct.refusal(Path("spot.eit"), "--reference", "empty.eit")


def test_the_source_gives_the_pattern(direct: Lab) -> None:
    port = str(direct.folder / "unplugged")
    source = {"driver": "sciospec", "port": port, "drive_skip": 2, "frequencies_hz": [1e4], "current_a": 1e-4}
    imaging = {"grid": 32, "method": "direct", "model_file": "skip.model"}
    direct.config.write_text(json.dumps({"sensor": SENSOR, "source": source, "imaging": imaging}))
    direct.run([str(direct.program), "train", "--config", str(direct.config), "--output", "skip.model", "--steps", "1"])
    assert "drive pattern" in direct.refusal(Path("spot.eit"), "--reference", "empty.eit")


def test_direct_asks_for_a_model(direct: Lab) -> None:
    direct.configure(method="direct")
    assert "eitlab train" in direct.refusal(Path("spot.eit"), "--reference", "empty.eit")
