"""The default method, with only `sensor` set, on simulated scenes from an independent solver and on real tanks."""

import numpy as np
import pytest
from accuracy import CULTURE_REGIONS, EXAMPLES, SCENES, Survey, measure_wrong_sign, places, spots
from well_accuracy import measure_wells


@pytest.fixture
def survey(bin_dir, data_dir, tmp_path):
    return Survey(bin_dir / "eitlab", data_dir, tmp_path)


def test_cold_images_beat_the_published_recipe(survey):
    scenes = [survey.simulated(name) for name in SCENES]
    assert np.mean([scene.rie for scene in scenes]) < 0.27
    assert np.mean([scene.cc for scene in scenes]) > 0.9


def test_resistive_and_conductive_objects_show_together(survey):
    assert survey.simulated("mixed").cc.min() > 0.9


def test_a_culture_is_followed_at_its_true_contrast(survey):
    culture = survey.simulated("culture")
    assert culture.rie.mean() < 0.33
    assert culture.cc.min() > 0.88
    assert abs(culture.summed_contrast() - 1).max() < 0.3


@pytest.mark.parametrize("drift", [0, 0.08])
def test_a_trend_holds_while_the_medium_drifts(survey, drift):
    culture = survey.simulated("culture", drift)
    for place, radius in CULTURE_REGIONS:
        assert culture.trend_error(place, radius) < 0.12


def test_warm_iterations_earn_their_place(survey):
    assert survey.simulated("culture", warm_iterations=0).rie.mean() > 1.2 * survey.simulated("culture").rie.mean()


def test_frequency_difference(survey):
    assert survey.simulated("spectral").cc.min() > 0.88


def test_spheroids_in_a_well(survey):
    well = survey.simulated("well")
    assert max(well.misses()) < 0.1
    assert well.total_spread() < 0.15
    assert abs(well.totals() - 1).max() < 0.1
    # Their spectrum is not tissue's.
    assert survey.read_output("spheroids/diameter_mm") == pytest.approx([2] * 4, rel=0.05)
    assert survey.read_output("reliable").all()


def test_kit4_tank(survey):
    targets = survey.kit4()
    assert min(target.contrast for target in targets) > 0.2
    assert np.median([target.miss for target in targets]) < 0.06
    assert max(target.miss for target in targets) < 0.12


def test_ktc_tank(survey):
    means = [np.mean(survey.ktc(level)) for level in range(1, 8)]
    assert means[0] > 0.88
    assert np.mean(means) > 0.8
    assert min(means) > 0.62


@pytest.mark.parametrize(
    ("name", "sign", "centers"),
    [("zebrafish_realworld", 1, (-0.6 + 0.15j, -0.72j)), ("case2_sim", -1, (-0.4 + 0.35j, 0.1 - 0.25j))],
)
def test_the_maip_authors_tables(survey, name, sign, centers):
    image = survey.image_maip(name)[0]
    wrong_sum, wrong_peak = measure_wrong_sign(image, sign)
    assert wrong_sum < 0.1
    assert wrong_peak < 0.3
    for center in centers:
        assert (sign * image)[abs(places(64) - center) < 0.2].max() > 0.4 * abs(image).max()
    assert survey.read_output("reliable").all()


@pytest.mark.parametrize(
    ("name", "centers", "contrast"),
    [("two-large-weak-objects", (0.45, -0.45), -0.15), ("wall-ring", (-0.15 - 0.2j, 0.92, 0.92j, -0.92), -0.4)],
)
def test_large_objects_do_not_pass_for_the_medium(survey, name, centers, contrast):
    image = survey.image_field_input(name)
    for center in centers:
        assert image[abs(places(64) - center) < 0.07].mean() < contrast
    assert max(measure_wrong_sign(image, -1)) < 0.1
    assert survey.read_output("medium")[0] == pytest.approx(1, abs=0.02)
    assert survey.read_output("reliable").all()


@pytest.mark.parametrize("first_electrode", [1, 6, 11])
def test_three_lifted_electrodes_leave_the_rest_of_the_image(survey, first_electrode):
    assert survey.score_lifted(first_electrode) > 0.85


def test_three_strong_objects_in_the_kit4_tank_leave_the_background_clean(survey):
    folder = survey.data / "kit4"
    image = survey.images(folder / "datamat_5_2.mat", EXAMPLES / "kit4.json", folder / "datamat_1_0.mat")[0, 0]
    assert sum(spot.sum() > 10 for found in (image > 2, image < -0.67) for spot in spots(found)) == 3
    assert np.mean(abs(image) > 0.2) < 0.2


def test_many_iterations_draw_nothing_conductive_beside_the_real_cup(survey):
    settings = survey.data / "simulated" / "time.json"
    images = survey.images(survey.data / "sciospec-tank" / "adjacent", settings, warm_iterations=100)[80:210]
    assert images.min(axis=(1, 2, 3)).max() < -0.7
    assert images.max() < 0.4


def test_unrelated_frames_of_the_ten_frequency_recording_leave_no_spot_at_electrode_1(survey):
    directory, settings = survey.data / "sciospec-10freq-32el", survey.scratch / "tank.json"
    settings.write_text('{"sensor": {"diameter_mm": 190, "electrodes": 32, "electrode_width_mm": 6}}')
    images = survey.images(directory, settings, directory / "setup_1_00001.eit")[:, 0]
    # The object of index 5 is at electrode 32.
    for image in abs(images[[1, 2, 3, 4, 6, 7]]):
        assert image[abs(places(64) - 1j) < 0.25].max() < 0.15 * image.max()


def test_snapshots_of_realistic_wells(survey):
    wells = measure_wells(survey.eitlab, survey.data, "snapshot", survey.scratch)
    matches = [match for well in wells for match in well.matches]
    errors = np.array([abs(match.error) for match in matches])
    assert len(matches) == 16
    assert sum(well.false_count for well in wells) == 0
    assert all(match.distance_mm < 0.3 for match in matches)
    assert np.median(errors) < 0.05
    assert errors.max() < 0.12
    assert (errors < [2 * match.diameter_sd_mm / match.true_diameter_mm for match in matches]).mean() >= 0.75
    drawn = [match for match in matches if match.true_diameter_mm > 0.59]
    assert all(match.peak_distance_mm < 0.5 for match in drawn)
    assert all(0.7 < match.summed_contrast < 1.3 for match in drawn)


def test_realistic_wells_without_cells_stay_empty(survey):
    for well in measure_wells(survey.eitlab, survey.data, "empty", survey.scratch):
        assert well.false_count == 0
        assert well.max_magnitude_mm2 < 0.025
        assert well.max_misfit < 3


def test_realistic_cultures_keep_their_id_and_stay_within_their_error_bars(survey):
    for well in measure_wells(survey.eitlab, survey.data, "culture", survey.scratch):
        assert well.false_count == 0
        assert {match.identifier for match in well.matches} == {1}
        assert all(abs(match.error) < 0.1 for match in well.matches)
        assert well.get_medium_change_step() < 0.04
        assert all(abs(match.diameter_mm - match.true_diameter_mm) < 3 * match.diameter_sd_mm for match in well.matches)
