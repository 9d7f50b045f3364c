"""The package's forward model and reconstruction, against closed forms and eitlab."""

import json
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from rig import WELL_SENSOR

import eitd

sys.path.append(str(Path(__file__).resolve().parents[1] / "eitlab"))
from lab_support import SENSOR, SPOT, Lab, potentials, shows, vector, write_eit

ROOT = Path(__file__).resolve().parents[3]
RADIUS_MM = SENSOR["diameter_mm"] / 2
DISC = eitd.Sensor(**SENSOR)
LAYOUT = eitd.Layout.single_ended(16, [10e3])
QUICK = {"layout": LAYOUT, "method": "linear", "grid": 32}


@pytest.fixture(scope="module")
def model():
    return DISC.build_model(grid=32, seed=1)


def compute_correlation(first, second):
    return np.corrcoef(np.ravel(first), np.ravel(second))[0, 1]


def test_the_model_and_the_simulator_match_point_electrodes_on_a_disc(model):
    expected = -vector(potentials())
    expected_change = -vector(potentials(SPOT)) - expected
    assert model.table[0].tolist() == [1, 2, 3, 4]
    assert model.compute_differences(potentials())[0] == pytest.approx(expected, rel=1e-4)
    assert model.uniform / np.median(model.uniform) == pytest.approx(expected / np.median(expected), rel=0.03)

    spot = [eitd.Inclusion(x_mm=RADIUS_MM * SPOT.real, y_mm=RADIUS_MM * SPOT.imag, diameter_mm=1, conductivity=0.5)]
    assert compute_correlation(model.jacobian @ model.draw(spot).values[0][model.mask], expected_change) > 0.995
    change = model.compute_differences(model.simulate(spot)) - model.compute_differences(model.simulate())
    assert compute_correlation(change.real, expected_change) > 0.995


def test_the_jacobian_is_the_derivative_of_solve(model):
    step = 0.01 * np.random.default_rng(1).random(model.mask.shape)
    expected = (model.solve(1 + step) - model.solve(1 - step)) / 2
    assert model.jacobian @ step[model.mask] == pytest.approx(expected, rel=0.01)


def test_the_mesh_covers_the_sensor_and_names_its_electrodes(model):
    corners = model.mesh.nodes_mm[model.mesh.triangles]
    area_mm2 = np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1])).sum() / 2
    assert area_mm2 == pytest.approx(np.pi * RADIUS_MM**2, rel=1e-3)
    assert model.mesh.nodes_mm[model.mesh.node_electrodes == 5].mean(axis=0) == pytest.approx([0, RADIUS_MM], abs=0.02)
    assert eitd.Sensor(**WELL_SENSOR).build_model().mesh.levels_mm[[0, -1]] == pytest.approx([0, 3])


def test_the_whitening_makes_the_modelled_noise_white_and_removes_the_medium(model):
    deviations = np.hypot(np.median(np.abs(model.uniform)), 0.75 * model.uniform)
    whitened = model.whitening * deviations
    assert whitened @ whitened.T == pytest.approx(np.eye(len(whitened)), abs=1e-5)
    assert np.abs(model.whitening @ model.uniform).max() < 1e-5


def test_linearize_gives_the_change_in_the_jacobians_units_and_its_noise_level(model):
    spot = [eitd.Inclusion(x_mm=2, y_mm=3, diameter_mm=3, conductivity=0.95)]
    empty = model.simulate(frame_count=50, snr_db=70)
    problem = eitd.linearize(model.simulate(spot, snr_db=70), DISC, reference=empty, grid=32)
    predicted = problem.jacobian @ model.draw(spot).values[0][problem.mask]
    signal, residual = (problem.whitening @ each for each in (problem.change[0], problem.change[0] - predicted))
    assert signal.std() > 5 * problem.noise_levels[0]
    assert residual.std() == pytest.approx(problem.noise_levels[0], rel=0.4)


def test_each_simulated_frame_set_has_its_own_noise_at_the_stated_level(model):
    exact = model.compute_differences(model.simulate())
    first, second = (model.compute_differences(model.simulate(snr_db=40)) - exact for _ in range(2))
    assert first.real.std() == pytest.approx(0.01 * np.median(np.abs(exact)), rel=0.2)
    assert abs(compute_correlation(first.real, second.real)) < 0.3


def test_reconstruct_gives_the_images_of_eitlab_whose_output_has_named_axes(bin_dir, tmp_path):
    lab = Lab(bin_dir / "eitlab", tmp_path)
    imaging = {"method": "live", "grid": 32, "cold_iterations": 100, "baseline_frames": 1}
    lab.configure(**imaging)
    frames = np.array([[potentials(SPOT, k * 0.005), potentials(SPOT, k * 0.003)] for k in range(3)], np.float32)
    for index, frame in enumerate(frames):
        write_eit(tmp_path / f"frames/{index}.eit", *frame)
    lab.images(tmp_path / "frames")

    layout = eitd.Layout.single_ended(16, [10e3, 20e3])
    images = eitd.reconstruct(frames, eitd.Sensor.from_settings(lab.config), layout=layout, **imaging).images
    assert shows(images.values[2, 0])
    with xr.open_dataset(lab.output, engine="h5netcdf") as output:
        xr.testing.assert_allclose(images.reset_coords(drop=True), output["images"], atol=1e-6)
        assert images["misfit"].values == pytest.approx(output["misfit"].values)
        assert output["attention"].dims == ("frame", "frequencies_hz", "attended_frequencies_hz")
        peak = output["images"][2, 0].isel(output["images"][2, 0].argmin(...))
        assert abs(complex(peak["x_mm"], peak["y_mm"]) / RADIUS_MM - SPOT) < 0.15


def test_a_differential_table_in_any_order_and_with_a_missing_value_is_imaged(model):
    order = np.random.default_rng(2).permutation(len(model.table))
    empty, frame = (-vector(each)[order] for each in (potentials(), potentials(SPOT)))
    frame[7] = np.nan
    options = QUICK | {"layout": eitd.Layout(model.table[order], 10e3)}
    assert shows(eitd.reconstruct(frame, DISC, reference=empty, **options).images.values[0, 0])


def test_an_unusable_frame_set_keeps_its_position_and_is_reported():
    frames = np.array([potentials(SPOT), np.full((16, 16), np.nan), potentials(SPOT)])
    with pytest.warns(UserWarning, match="1 frame sets are unusable.*position 1"):
        images = eitd.reconstruct(frames, DISC, reference=potentials(), **QUICK).images
    assert np.isnan(images).all(images.dims[1:]).values.tolist() == [False, True, False]
    assert not images["reliable"][1]


def test_another_thread_runs_while_a_frame_set_is_imaged():
    pipeline = eitd.Pipeline(DISC, LAYOUT, grid=32, cold_iterations=1000)
    pipeline.take_baseline(potentials())
    volts = LAYOUT.to_frame_set(potentials(SPOT))
    interval_s = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # So only a release of the GIL lets this thread see the other one alive.
    try:
        thread = threading.Thread(target=pipeline.process, args=[volts])
        thread.start()
        iteration_count = 0
        while thread.is_alive():
            iteration_count += 1
            time.sleep(1e-4)
    finally:
        sys.setswitchinterval(interval_s)
    assert iteration_count > 3


def test_the_notebook_scores_its_own_method_beside_live():
    cells = json.loads((ROOT / "tools/examples/own_method.ipynb").read_text())["cells"]
    variables = {}
    for cell in cells:
        if cell["cell_type"] == "code" and "plot" not in cell["metadata"].get("tags", ()):
            exec("".join(cell["source"]), variables)
    assert 0.6 < variables["scores"].loc["yours", "cc"] < variables["scores"].loc["live", "cc"]
    mask = variables["model"].mask
    pairs = zip(variables["images"]["yours"].values, variables["truth"].values, strict=True)
    expected = np.mean([compute_correlation(image[mask], truth[mask]) for image, truth in pairs])
    assert variables["scores"].loc["yours", "cc"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: eitd.Sensor(**SENSOR | {"electrode_width_mm": 5}), "electrodes would touch"),
        (lambda _: eitd.Sensor.from_settings("absent.json"), "absent.json"),
        (lambda _: eitd.Layout([[0, 1, 2, 3]], 1e4), r"table\[0\].*from 1"),
        (lambda _: eitd.Layout([[1, 2, 3, 4]], [np.nan]), "frequencies_hz"),
        (lambda _: DISC.build_model(eitd.Layout.single_ended(32, 1e4)), "32 electrodes"),
        (lambda _: eitd.Pipeline(DISC, LAYOUT, method="paper"), "needs LibTorch"),
        (lambda _: eitd.Pipeline(DISC, LAYOUT, gird=32), 'Did you mean "grid"'),
        (lambda _: eitd.Pipeline(DISC, LAYOUT).process(potentials()), "take_baseline"),
        (lambda _: eitd.Pipeline(DISC, LAYOUT).process(np.ones((256, 1))), r"shape \(256, 1\)"),
        (lambda _: eitd.Pipeline(DISC, LAYOUT).take_baseline(np.zeros(256)), "baseline"),
        (lambda _: eitd.Pipeline(DISC, LAYOUT).diagnose(), "needs an image set"),
        (lambda _: eitd.reconstruct(potentials(), DISC), "layout="),
        (lambda _: eitd.reconstruct(potentials(), DISC, **QUICK), "Pass reference"),
        (lambda model: eitd.reconstruct(model.simulate(), DISC, reference=model.simulate()[..., ::-1]), "differs"),
        (lambda model: model.solve(-np.ones((32, 32))), "at least 0"),
        (lambda model: model.solve(np.ones((64, 64))), r"expected \(32, 32\)"),
        (lambda model: model.draw([eitd.Inclusion(x_mm=9, y_mm=0, diameter_mm=1, conductivity=1)]), "centre"),
        (lambda model: model.draw([eitd.Inclusion(x_mm=0, y_mm=0, diameter_mm=1, conductivity=[1, 2])]), "one value"),
    ],
)
def test_bad_input_is_refused_with_its_cause(model, call, message):
    with pytest.raises(eitd.InputError, match=message):
        call(model)


def test_a_simulated_spheroid_is_measured_in_a_well():
    sensor = eitd.Sensor(**WELL_SENSOR)
    model = sensor.build_model([10e3, 20e3, 50e3, 70e3], seed=1)
    # Tissue with a dispersion at 350 kHz.
    tissue = [1 - 0.83 / (1 + 1j * hz / 350e3) for hz in model.layout.frequencies_hz]
    spheroid = eitd.Inclusion(x_mm=2, y_mm=-1.5, diameter_mm=1.2, conductivity=tissue)
    voltages, empty = model.simulate([spheroid], frame_count=2, snr_db=80), model.simulate(frame_count=20, snr_db=80)
    table = eitd.reconstruct(voltages, sensor, reference=empty, method="linear").spheroids
    assert table[["frame", "id", "kind"]].values.tolist() == [[0, 1, "spheroid"], [1, 1, "spheroid"]]
    assert table[["x_mm", "y_mm", "diameter_mm"]].values[-1] == pytest.approx([2, -1.5, 1.2], rel=0.1)
