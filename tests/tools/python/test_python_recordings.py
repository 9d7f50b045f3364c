"""open_experiment against h5py, and the files' own dimension scales in xarray."""

import json
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from web_rig import eventually

import eitd

SAMPLES = Path(__file__).resolve().parents[2] / "protocol/recording"


@pytest.fixture(scope="module")
def directory(bin_dir, tmp_path_factory):
    """make_experiment.cpp states the contents: 70 minutes, with a dose at 40 that leaves half of the volume."""
    path = tmp_path_factory.mktemp("experiment")
    subprocess.run([bin_dir.parent / "tests/make_experiment", path, "HeLa", "70", "40", "0.5", "10 µM"], check=True)
    return path


@pytest.mark.parametrize("name", ["version-1.h5", "version-1-spheroids.h5"])
def test_the_frozen_samples_read_as_in_h5py(name):
    experiment = eitd.open_experiment(SAMPLES / name)
    with h5py.File(SAMPLES / name) as file:
        assert np.array_equal(experiment.voltages, file["raw/volts"])
        assert np.array_equal(experiment.voltages["time"].astype(np.int64), file["raw/time_ns"])
        assert np.array_equal(experiment.layout.table, file["raw/table"])
        assert np.array_equal(experiment.images, file["images/pixels"])
        assert np.array_equal(experiment.images["mask"], file["images/mask"])
        assert np.array_equal(experiment.trends["sum_mm2"], np.ravel(file["trends/regions/sum_mm2"]))
        assert np.array_equal(experiment.trends["elapsed_s"][::2], file["trends/regions/elapsed_s"])
        names = file["trends/region_names"].asstr()[:][file["trends/regions/region"][:]]
        assert list(experiment.trends["region"][::2]) == list(names)
        assert sorted(experiment.events["text"]) == sorted(file["events/text"].asstr())
        assert np.array_equal([each.volts for each in experiment.baselines], file["baselines/volts"])
        if "spheroids" in file:
            assert np.array_equal(experiment.spheroids["frame"], file["spheroids/frame"])
            assert np.array_equal(experiment.spheroids["moment_mm3_at_50000_hz"], file["spheroids/moment_mm3"][:, 1])
        else:
            assert experiment.spheroids["volume_mm3"].empty
            assert experiment.images["misfit"].isnull().all()
    assert experiment.sensor.channel_map == (2, 1, 3, 4, 5, 6, 7, 8)


def test_an_experiment_has_its_known_course(directory):
    experiment = eitd.open_experiment(directory)
    assert experiment.marks.to_dict("records") == [
        {"time": pd.Timestamp(1_800_002_430, unit="s", tz="UTC"), "elapsed_s": 2430, "text": "10 µM"}
    ]
    spheroid = experiment.spheroids.query("kind == 'spheroid'").set_index("frame")
    assert list(spheroid["volume_mm3"][[0, 40, 50]]) == pytest.approx([0.1, 0.2, 0.1125])
    assert list(spheroid.query("not reliable").index) == [30, 31, 32, 33, 34]
    pixel = experiment.images.sel(frame=40, frequencies_hz=20e3).sel(x_mm=3, y_mm=2, method="nearest")
    assert float(pixel) == pytest.approx(-0.1, abs=2e-4)
    trend = experiment.trends.query("frame == 20 and frequency_hz == 50000").squeeze()
    assert (trend["region"], trend["uniform_level"]) == ("HeLa", pytest.approx(-0.006))


def test_any_indexing_of_the_lazy_images_matches_that_of_the_loaded_ones(directory):
    lazy = eitd.open_experiment(directory).images
    loaded = lazy.copy().load()
    random = np.random.default_rng(1)
    for _ in range(40):
        keys = {}
        for dim, size in lazy.sizes.items():
            index = int(random.integers(size))
            choices = [index, -1 - index, slice(index, None, 9), slice(index, None, -7), slice(0, 0), [index, 0, index]]
            keys[dim] = choices[random.integers(len(choices))]
        xr.testing.assert_identical(lazy.isel(keys), loaded.isel(keys))


def test_only_what_is_indexed_is_read_and_damage_is_named(directory, tmp_path):
    file = shutil.copy(directory / "day-00.h5", tmp_path / "damaged.h5")
    with h5py.File(file) as opened:
        offset = opened["raw/volts"].id.get_chunk_info(5).byte_offset
    with open(file, "r+b") as stream:
        stream.seek(offset)
        stream.write(b"damage")
    voltages = eitd.open_experiment(file).voltages
    assert np.all(voltages[[4, 6]] == np.float32(0.01))
    with pytest.raises(eitd.InputError, match=r"damaged\.h5 is damaged"):
        voltages[5].load()


def test_files_with_other_settings_are_split_and_never_mixed(directory, tmp_path):
    for name in ("a.h5", "b.h5"):
        shutil.copy(directory / "day-00.h5", tmp_path / name)
    with h5py.File(tmp_path / "b.h5", "r+") as file:
        for group in ("raw", "images", "trends"):
            file[f"{group}/frequencies_hz"][0] = 5e3
            file[f"{group}/frame"][:] += 70
            file[f"{group}/elapsed_s"][:] += 4200
    experiment = eitd.open_experiment(tmp_path)
    for name in ("voltages", "images"):
        with pytest.raises(eitd.InputError, match=r"split\(\)"):
            getattr(experiment, name)
    first, second = experiment.split()
    assert [float(each.images["frequencies_hz"][0]) for each in (first, second)] == [10e3, 5e3]
    assert (int(second.voltages["frame"][0]), second.trends["frame"].min()) == (70, 70)
    assert len(experiment.trends) == 2 * len(first.trends)


def test_a_plate_joins_its_wells_with_the_plate_map(directory, tmp_path):
    wells = [{"name": name, "treatment": "dox", "dose": dose} for name, dose in (("A1", 0), ("A2", 3), ("A3", None))]
    (tmp_path / "plate.json").write_text(json.dumps({"format_version": 1, "wells": wells}))
    for name in ("A1", "A2"):
        shutil.copytree(directory, tmp_path / name)
    with pytest.warns(UserWarning, match="well A3 is left out"):
        plate = eitd.open_experiment(tmp_path)
    assert list(plate) == ["A1", "A2"]
    assert plate["A2"].images.shape == (70, 4, 64, 64)
    assert plate.spheroids.groupby(["well", "dose"]).size().to_dict() == {("A1", 0): 75, ("A2", 3): 75}
    assert list(plate.marks["well"]) == ["A1", "A2"]


def list_variables(file):
    """By path. A dataset without scales would get an axis named phony_dim."""
    with xr.open_datatree(file, engine="h5netcdf", phony_dims="sort") as tree:
        variables = {
            f"{node.path}/{name}": each for node in tree.subtree for name, each in node.dataset.variables.items()
        }
        assert [path for path, each in variables.items() if "phony" in str(each.dims)] == []
        return {path.lstrip("/"): each.load() for path, each in variables.items()}


def test_xarray_names_every_axis_of_a_recording(directory):
    variables = list_variables(directory / "day-00.h5")
    assert variables["raw/volts"].sizes == {"frame": 70, "frequencies_hz": 4, "measurement": 256}
    assert variables["trends/regions/area_mm2"].attrs["units"] == "mm2"
    assert variables["spheroids/moment_mm3"].dims == ("id", "frequencies_hz")
    images = eitd.open_experiment(directory).images.reset_coords(drop=True)
    with xr.open_dataset(directory / "day-00.h5", group="images", engine="h5netcdf") as group:
        xr.testing.assert_allclose(group["pixels"], images)


def test_xarray_names_every_axis_of_an_image_file(bin_dir, tmp_path):
    subprocess.run([bin_dir.parent / "tests/make_image_file", tmp_path / "out.h5", "8"], check=True)
    variables = list_variables(tmp_path / "out.h5")
    assert variables["images"].sizes == {"frame": 8, "frequencies_hz": 2, "y_mm": 32, "x_mm": 32}
    assert variables["spheroids/moment_mm3"].sizes == {"id": 11, "frequencies_hz": 2}
    units = {path: variables[path].attrs["units"] for path in ("frequencies_hz", "x_mm", "spheroids/volume_mm3")}
    assert list(units.values()) == ["Hz", "mm", "mm3"]


def test_an_undone_baseline_is_neither_listed_nor_applied(rig):
    rig.settings["imaging"] = {"method": "linear", "baseline_frames": 5, "grid": 32}
    rig.start_emulator("--scene", "spheroid", "--appear-at", "20")
    rig.subscribe()
    rig.start_daemon()
    original = rig.until("image", lambda header: header["frame"] > 25)[-1].header["baseline"]
    rig.done("baseline", "--force")
    erased_frame = rig.until("image", lambda header: header["baseline"] != original)[-1].header["frame"]
    rig.done("baseline", "--restore")
    directory = Path(rig.status(lambda _: True)["experiment"]["folder"])
    eventually(lambda: list(directory.glob("reimaged/*.hdf5")))
    rig.daemon.stop()

    experiment = eitd.open_experiment(directory)
    assert [baseline.id for baseline in experiment.baselines] == [original]
    images = eitd.reconstruct(experiment).images
    assert float(images.sel(frame=erased_frame).min()) == pytest.approx(float(images[-1].min()), rel=0.2)
