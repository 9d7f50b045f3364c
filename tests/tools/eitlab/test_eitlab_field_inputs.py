"""eitlab reconstruct on data as other instruments give it: missing values, noisy drives, fixed gains, other orders."""

import json

import numpy as np
import pytest
from lab_support import SENSOR, SPOT, Lab, locate, potentials, shows, vector, write_eit, write_mat


@pytest.fixture
def lab(bin_dir, tmp_path):
    return Lab(bin_dir / "eitlab", tmp_path)


def write_table(lab, name, values):
    rows = [",".join("" if np.isnan(value) else f"{value:.8g}" for value in row) for row in np.atleast_2d(values)]
    (lab.folder / name).write_text("\n".join(rows) + "\n")
    return lab.folder / name


def reconstruct_tables(lab, frames, reference, *options, status=0):
    files = write_table(lab, "scene.csv", frames), "--reference", write_table(lab, "empty.csv", reference)
    return lab.run(lab.command(*files, *options), status)


def reconstruct_frames(lab, frame, reference):
    files = write_eit(lab.folder / "scene.eit", frame), "--reference", write_eit(lab.folder / "empty.eit", reference)
    return lab.run(lab.command(*files))


def assert_healthy_image(lab):
    assert all(shows(image[0]) for image in lab.read())
    assert lab.read("reliable").all()
    assert not lab.read("bad_electrodes").any()


def add_noise(values, random, level=2e-6):
    return values + level * random.standard_normal(values.shape)


@pytest.mark.parametrize(("frame_count", "reference_count"), [(30, 0), (0, 30), (20, 20)])
def test_empty_cells_leave_out_their_measurements(lab, frame_count, reference_count):
    random = np.random.default_rng(frame_count)
    frames, reference = np.tile(vector(potentials(SPOT)), (4, 1)), vector(potentials())
    indices = random.permutation(208)
    reference[indices[:reference_count]] = np.nan
    for frame in frames:
        frame[random.choice(indices[reference_count:], frame_count, replace=False)] = np.nan
    summary = reconstruct_tables(lab, frames, reference)
    assert f"{frame_count + reference_count} measurements are missing, and left out, in 4 of the frames" in summary
    assert_healthy_image(lab)


def test_a_baseline_takes_each_value_from_the_frames_that_have_it(lab):
    reference = np.tile(vector(potentials()), (2, 1))
    reference[0, :20] = reference[1, 20:40] = np.nan
    assert "missing" not in reconstruct_tables(lab, vector(potentials(SPOT)), reference)
    assert_healthy_image(lab)


def test_too_few_measurements_are_refused(lab):
    frame = np.where(np.arange(208) < 20, vector(potentials(SPOT)), np.nan)
    assert "Too few measurements remain: 20 of 208" in reconstruct_tables(lab, frame, vector(potentials()), status=2)


@pytest.mark.parametrize("removal", ["nan", "columns"])
@pytest.mark.parametrize("is_reference_whole", [True, False])
def test_a_ktc_file_without_its_first_electrodes(lab, removal, is_reference_whole):
    currents = np.eye(16) - np.roll(np.eye(16), 1, axis=0)

    def write_ktc(name, volts, unused_count):
        drives, pairs = ~currents[:unused_count].any(axis=0), np.arange(15) >= unused_count
        values = -np.diff(volts)
        if removal == "nan":
            values, drives, pairs = np.where(np.outer(drives, pairs), values, np.nan), slice(None), slice(None)
        variables = {"Inj": currents[:, drives], "Mpat": currents[:, :15][:, pairs]}
        return write_mat(lab.folder / name, **variables, Uel=values[drives][:, pairs].ravel())

    spot = -0.3 - 0.4j
    reference = write_ktc("ref.mat", potentials(), 0 if is_reference_whole else 4)
    assert shows(lab.images(write_ktc("data.mat", potentials(spot), 4), "--reference", reference)[0, 0], spot)
    assert lab.read("reliable").all()
    assert not lab.read("bad_electrodes").any()


@pytest.mark.parametrize("gain_sd", [0, 0.02])
@pytest.mark.parametrize("drives", [(), (3, 4, 5), (0, 6, 11)])
@pytest.mark.parametrize("noisy_file", ["frame", "reference"])
def test_noisy_drives_and_channel_gains_over_a_common_mode(lab, gain_sd, drives, noisy_file):
    random = np.random.default_rng(len(drives))
    gains = 1 + gain_sd * random.standard_normal(16)
    volts = {"frame": potentials(SPOT, 0.03) / 1.3 + 4.6, "reference": potentials() + 5}
    volts[noisy_file][list(drives)] += 0.01 * random.standard_normal((len(drives), 16))
    summary = reconstruct_frames(lab, *(add_noise(gains * values, random) for values in volts.values()))
    assert [line for line in summary.splitlines() if "noisy" in line.replace(str(lab.folder), "")] == [
        f"Drive {drive + 1}-{drive + 2} is noisy, and left out, in frame 1." for drive in drives
    ]
    assert_healthy_image(lab)
    assert lab.read("medium")[0] == pytest.approx(1.3, abs=0.03)


@pytest.mark.parametrize("rotated", [False, True])
@pytest.mark.parametrize("gain_sd", [0.05, 0.3, 0.8])
def test_a_fixed_gain_on_each_measurement_cancels(lab, rotated, gain_sd):
    gains = np.random.default_rng(1).lognormal(0, gain_sd, 208)
    frame, reference = (vector(potentials(spot), rotated=rotated) for spot in (SPOT, None))
    reconstruct_tables(lab, frame, reference)
    expected = lab.read()
    assert "wiring" not in reconstruct_tables(lab, gains * frame, gains * reference)
    assert_healthy_image(lab)
    assert np.corrcoef(lab.read().ravel(), expected.ravel())[0, 1] > 0.95


@pytest.mark.parametrize("rotated", [False, True])
def test_odd_drives_first_is_recognised_and_any_other_order_is_refused(lab, rotated):
    def reorder_drives(order):
        return [vector(potentials(spot, 0.03), rotated=rotated).reshape(16, 13)[order].ravel() for spot in (SPOT, None)]

    assert "odd drives first" in reconstruct_tables(lab, *reorder_drives(np.r_[0:16:2, 1:16:2]))
    assert_healthy_image(lab)
    shuffled = reorder_drives(np.random.default_rng(1).permutation(16))
    assert "breaks reciprocity" in reconstruct_tables(lab, *shuffled, status=2)
    assert "breaks reciprocity" in reconstruct_tables(lab, *shuffled, "--order", "rotated", "--kind", "voltages")
    assert not lab.read("reliable").any()


def compute_rectangle_impedance(row_count, column_count):
    """Between 16 evenly spaced nodes on the edge of a grid of unit resistors."""

    def make_chain(count):
        steps = np.diff(np.eye(count), axis=0)
        return steps.T @ steps

    nodes = np.arange(row_count * column_count).reshape(row_count, column_count)
    edge = np.r_[nodes[0, :-1], nodes[:-1, -1], nodes[-1, :0:-1], nodes[:0:-1, 0]]
    electrodes = edge[1 :: len(edge) // 16]
    laplacian = np.kron(make_chain(row_count), np.eye(column_count))
    laplacian += np.kron(np.eye(row_count), make_chain(column_count))
    return np.linalg.inv(laplacian + 1)[np.ix_(electrodes, electrodes)]


def test_a_rectangular_tank_does_not_fit_the_model_and_no_electrode_is_blamed(lab):
    impedance = compute_rectangle_impedance(7, 19)
    volts = impedance - np.roll(impedance, -1, axis=0)
    summary = reconstruct_frames(lab, volts / 1.1, volts)
    assert "does not fit the model" in summary
    assert "wiring" not in summary
    assert not lab.read("reliable").any()
    assert not lab.read("bad_electrodes").any()


def test_the_wiring_is_blamed_where_a_channel_map_explains_the_misfit(lab):
    channel_map = np.arange(16)
    channel_map[[2, 9, 5, 13]] = 9, 2, 13, 5

    def rewire(volts):
        impedance = -np.cumsum(np.roll(volts, 1, axis=0), axis=0)[np.ix_(channel_map, channel_map)]
        return impedance - np.roll(impedance, -1, axis=0)

    summary = reconstruct_frames(lab, rewire(potentials(SPOT)), rewire(potentials()))
    assert f"sensor.channel_map {(channel_map + 1).tolist()}" in summary
    assert not lab.read("reliable").any()


@pytest.mark.parametrize("floating_sd", [0, 0.1])
@pytest.mark.parametrize("is_reference_affected", [False, True])
def test_any_three_neighbouring_lifted_electrodes_are_found(lab, floating_sd, is_reference_affected):
    random = np.random.default_rng(1)

    def lift(volts, electrodes):
        volts[[*electrodes, electrodes[0] - 1]] = 0
        volts[:, electrodes] = floating_sd * random.standard_normal((16, 3))
        return add_noise(volts, random)

    lab.config.write_text(json.dumps({"sensor": SENSOR, "imaging": {"method": "linear", "grid": 32}}))
    for first in range(0, 16, 3):
        electrodes = (first + np.arange(3)) % 16
        reference = lift(potentials(), electrodes) if is_reference_affected else potentials()
        reconstruct_frames(lab, lift(potentials(SPOT), electrodes), reference)
        assert np.flatnonzero(lab.read("bad_electrodes")).tolist() == sorted(electrodes)


@pytest.mark.parametrize("case", ["both", "gains_only", "noise_only"])
def test_the_recorded_noisy_drives_over_a_common_mode(lab, data_dir, case):
    directory = data_dir / "field-inputs" / "noisy-drives-over-common-mode"
    lab.config = directory / "settings.json"
    files = directory / case / "scene_00001.eit", "--reference", directory / case / "empty_00001.eit"
    assert abs(locate(lab.images(*files)[0, 0]) + 0.76j) < 0.1
    assert lab.read("medium")[0] == pytest.approx(1.3, abs=0.02)
    assert lab.read("reliable").all()
    assert not lab.read("bad_electrodes").any()


def test_frequency_difference_between_untrusted_frequencies_is_unreliable(lab, data_dir):
    sensor = {"diameter_mm": 190, "electrodes": 32, "electrode_width_mm": 6}
    imaging = {"method": "linear", "mode": "frequency-difference", "reference_hz": 1000}
    lab.config.write_text(json.dumps({"sensor": sensor, "imaging": imaging}))
    assert "stray capacitance" in lab.run(lab.command(data_dir / "sciospec-10freq-32el", "--frames", "0:3"))
    assert not lab.read("reliable").any()
