"""eitlab dose-response, against analytic results and an independent fit."""

import csv
import json
import subprocess
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from lab_recording import add_marks, write_recording
from lab_support import Lab
from PIL import Image

HEADER = "well,treatment,dose,elapsed_s,volume_mm3"
DOSES = [0, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100]
HOUR_S = 3600
DOSING_S = 36 * HOUR_S


@pytest.fixture
def lab(bin_dir: Path, tmp_path: Path) -> Lab:
    return Lab(bin_dir / "eitlab", tmp_path)


def compute_logistic(dose, ic50, hill, bottom):
    return bottom + (1 - bottom) / (1 + (dose / ic50) ** hill)


def fit_by_grid_search(doses, responses):
    """(ic50, hill, bottom) with the least sum of squares, on a grid that shrinks around its best node."""
    best, span = np.array([0.0, 0.0, 0.3]), np.array([4, 1.5, 0.5])
    for _ in range(30):
        axes = [centre + width * np.linspace(-1, 1, 13) for centre, width in zip(best, span, strict=True)]
        nodes = np.stack(np.meshgrid(axes[0], axes[1], axes[2].clip(0, 1)), -1).reshape(-1, 3)
        fitted = compute_logistic(doses, np.exp(nodes[:, :1]), np.exp(nodes[:, 1:2]), nodes[:, 2:])
        best, span = nodes[((fitted - responses) ** 2).sum(1).argmin()], span * 0.7
    return np.exp(best[0]), np.exp(best[1]), best[2]


def simulate_rows(name="drug", curve=(2, 1.5, 0.1), doses=DOSES, hours=(0, 36, 54, 72), add_noise=lambda v: v):
    """Triplicates that double in 36 h, and whose response moves linearly in time from 1 to the curve."""
    rows = []
    for dose in doses:
        for replicate in range(3):
            for hour in hours:
                effect = (1 - compute_logistic(dose, *curve)) * max(hour - 36, 0) / 36
                volume = add_noise(0.1 * (1 + replicate) * 2 ** (hour / 36) * (1 - effect))
                rows.append(f"{name}-{dose}-{replicate},{name},{dose},{hour * HOUR_S},{volume:.9f}")
    return rows


def run_analysis(lab, *arguments, status=0):
    return lab.run([str(word) for word in (lab.program, "dose-response", *arguments)], status)


def analyze_rows(lab, rows, *options, header=HEADER):
    (lab.folder / "plate.csv").write_text("\n".join([header, *rows]) + "\n")
    return json.loads(run_analysis(lab, "plate.csv", "--dosed-at-s", DOSING_S, "--json", *options))


def test_noise_free_plate_gives_the_analytic_results(lab):
    result = analyze_rows(lab, simulate_rows(hours=range(73)))
    (drug,) = result["treatments"]
    for key in ("ic50", "ic50_low", "ic50_high"):
        assert drug[key] == pytest.approx(2, rel=1e-3)
    assert (drug["hill"], drug["bottom"]) == pytest.approx((1.5, 0.1), rel=1e-4)
    # The controls double once, so GR = 2 * response - 1, which is 0.5 at a response of 0.75.
    assert drug["gr50"] == pytest.approx(2 * (0.25 / 0.65) ** (1 / 1.5), rel=1e-4)
    assert drug["half_effect_time_s"] == pytest.approx(18 * HOUR_S, rel=1e-3)
    assert result["z_prime"] == pytest.approx(1, abs=1e-5)
    assert [well["doubling_time_s"] for well in result["wells"]] == pytest.approx([36 * HOUR_S] * 27, rel=1e-5)
    assert result["wells"][0]["dosed_doubling_time_s"] == pytest.approx(36 * HOUR_S, rel=1e-5)
    assert result["wells"][-1]["dosed_doubling_time_s"] is None


def test_noisy_plate_agrees_with_an_independent_fit(lab):
    random = np.random.default_rng(1)
    rows = simulate_rows(hours=(36, 72), add_noise=lambda volume: volume * random.normal(1, 0.03))
    volumes = np.array([float(row.split(",")[-1]) for row in rows]).reshape(-1, 2)
    ratios = volumes[:, 1] / volumes[:, 0]
    responses = ratios / ratios[:3].mean()
    result = analyze_rows(lab, rows)
    (drug,) = result["treatments"]
    assert [well["response"] for well in result["wells"]] == pytest.approx(responses)
    expected_gr = 2 ** (np.log2(ratios) / np.log2(ratios[:3].mean())) - 1
    assert [well["gr"] for well in result["wells"]] == pytest.approx(expected_gr)
    expected = fit_by_grid_search(np.repeat(DOSES[1:], 3), responses[3:])
    assert (drug["ic50"], drug["hill"], drug["bottom"]) == pytest.approx(expected, rel=2e-3)
    spread = responses[:3].std(ddof=1) + responses[-3:].std(ddof=1)
    assert drug["z_prime"] == pytest.approx(1 - 3 * spread / (1 - responses[-3:].mean()))

    # More frame sets of the same wells do not narrow the interval.
    extra = [row.replace(f",{72 * HOUR_S},", f",{72 * HOUR_S - step},") for row in rows[1::2] for step in range(1, 9)]
    assert analyze_rows(lab, rows + extra)["treatments"][0]["ic50_low"] == pytest.approx(drug["ic50_low"])


@pytest.mark.parametrize("noise", ["proportional", "additive"])
def test_error_and_coverage_on_simulated_plates(lab, noise):
    random = np.random.default_rng(2)

    def add_noise(volume):
        return volume + 0.03 * random.normal() * (volume if noise == "proportional" else 0.2)

    errors, covered = [], []
    for _ in range(2):
        curves = random.uniform([-0.3, 0.8, 0], [0.7, 2.5, 0.3], (50, 3))
        curves[::3, 2] = 0  # At its bound.
        curves[:, 0] = 10 ** curves[:, 0]
        rows = [row for k, c in enumerate(curves) for row in simulate_rows(f"t{k}", c, DOSES, (36, 72), add_noise)]
        for result, ic50 in zip(analyze_rows(lab, rows)["treatments"], curves[:, 0], strict=True):
            errors.append(abs(result["ic50"] / ic50 - 1))
            covered.append(result["ic50_low"] <= ic50 <= result["ic50_high"])
    print(f"{noise}: median error {np.median(errors):.3f}, coverage {np.mean(covered):.3f}")
    assert np.median(errors) < 0.1
    assert 0.9 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize(
    ("options", "statement"),
    [
        ({"doses": [0, 0.3, 3, 30]}, "too few doses"),
        ({"doses": [0]}, "too few doses"),
        ({"doses": DOSES[1:]}, "no control"),
        ({"curve": (200, 1, 0)}, "reaches its midpoint"),
        ({"curve": (2, 1, 1)}, "no clear midpoint"),
        ({"curve": (0.003, 1, 0)}, "lowest dose"),
    ],
)
def test_insufficient_data_get_a_statement(lab, options, statement):
    random = np.random.default_rng(3)
    rows = simulate_rows(**options, add_noise=lambda volume: volume * random.normal(1, 0.03))
    (drug,) = analyze_rows(lab, rows, "--report", "r.html")["treatments"]
    assert [drug[key] for key in ("ic50", "ic50_low", "ic50_high", "hill")] == [None] * 4
    assert statement in drug["ic50_statement"]
    assert statement in (lab.folder / "r.html").read_text()


def test_unusable_frame_sets_and_wells_are_left_out_and_counted(lab):
    rows = [row + ",1,first" for row in simulate_rows()]
    rows += ["drug-1-0,drug,1,270000,9,0,first", "drug-3-0,drug,3,270000,0,1,second", "drug-3-1,drug,3,270000,,1,first"]
    rows += ["short,drug,100,129600,1,1,first", "short,drug,100,130000,1,1,first", "late,drug,3,259200,1,1,first"]
    result = analyze_rows(lab, rows, header=HEADER + ",reliable,baseline")
    assert result["treatments"][0]["ic50"] == pytest.approx(2, rel=1e-4)
    assert "2 of 29 wells, 2 frame sets as unreliable, and 1 measured against another baseline" in result["methods"]
    assert [well["well"] for well in result["wells"] if well["exclude_reason"]] == ["short", "late"]


def test_shared_controls_several_spheroids_and_a_plate_map(lab):
    rows = simulate_rows("a", doses=DOSES[1:]) + simulate_rows("b", (5, 1, 0), DOSES[1:])
    rows += [*simulate_rows("DMSO", doses=[0]), "DMSO-0-0,DMSO,0,129600,0.5", "DMSO-0-0,DMSO,0,259200,1"]
    (lab.folder / "map.csv").write_bytes(b"Well;Treatment;Dose (\xb5M);Exclude reason\r\na-1-0;a;1,0;dry\r\n")
    result = analyze_rows(lab, rows, "--plate-map", "map.csv")
    assert {each["treatment"]: each["ic50"] for each in result["treatments"]} == pytest.approx({"a": 2, "b": 5}, 1e-4)
    assert [(well["exclude_reason"], well["dose_unit"]) for well in result["wells"] if well["response"] is None] == [
        ("dry", "µM")
    ]


def test_a_table_as_a_spreadsheet_saves_it(lab):
    rows = simulate_rows()
    expected = analyze_rows(lab, rows)["treatments"]
    lines = ["Plate 7;;;;", "", "Well; Treatment ;DOSE;Elapsed (s);Volume (mm³)"]
    lines += [row.replace(",", ";").replace(".", ",") for row in rows] + [";;;;", "Total;;9;99;9,9", "End of export"]
    (lab.folder / "saved.csv").write_text("\r\n".join(lines), encoding="utf-16")
    assert json.loads(run_analysis(lab, "saved.csv", "--dosed-at-s", DOSING_S, "--json"))["treatments"] == expected


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("A1,drug,high,0,1", (), 'line 3: the dose "high"'),
        ("A1,drug,-1,0,1", (), "0 or more"),
        ("A1,drug,2,5,1", (), "another treatment or dose"),
        ("A1,drug,1,5,much", (), "is not a number"),
        ("A1,drug,1,5", (), "the row has 4 cells"),
        ("A1,drug,1,5,1,5", (), "the row has 6 cells"),
        ('A1,drug,1,"129,600",1', (), "decimal mark"),
        ("A2,drug,,5,1", (), "has no dose"),
        ("A1,drug,1,5,1", ("--csv", "plate.csv"), "never overwritten"),
        ("A1,drug,1,5,1", ("--mark", "drug"), "--mark"),
    ],
)
def test_bad_input_is_refused_with_its_cause(lab, row, options, message):
    (lab.folder / "plate.csv").write_text(f"{HEADER}\nA1,drug,1,0,0.5\n{row}\n")
    assert message in run_analysis(lab, "plate.csv", "--dosed-at-s", 0, *options, status=2)


def test_outputs_hold_the_results_and_keep_names_as_text(lab):
    name = "=<script>"
    outputs = ("--report", "r.html", "--svg", "f.svg", "--png", "f.png", "--csv", "wells.csv")
    result = analyze_rows(lab, simulate_rows(name), *outputs)
    html = (lab.folder / "r.html").read_text()
    assert "<script" not in html
    assert result["methods"] in unescape(html)
    assert {f"{name}: growth", "IC50 2", "0.01", "100"} <= set(
        ElementTree.parse(lab.folder / "f.svg").getroot().itertext()
    )
    with Image.open(lab.folder / "f.png") as image:
        assert image.width == 3120
        assert result["software"] in image.text["Description"]
    table = list(csv.DictReader((lab.folder / "wells.csv").read_text("utf-8-sig").splitlines()))
    assert {row["treatment"] for row in table} == {"'" + name}
    assert [float(row["response"]) for row in table] == pytest.approx([well["response"] for well in result["wells"]])


def convert_to_recording(frames: Path, file: Path, elapsed_s=None) -> Path:
    """From the Sciospec frames of the simulated wells: 18 header lines, and for each drive 4 frequencies."""
    lines = [path.read_text().splitlines()[18:] for path in sorted(frames.iterdir())]
    values = np.array([[line.split() for k, line in enumerate(frame) if k % 5] for frame in lines], float)
    volts = values.view(complex).reshape(len(lines), 16, 4, 16).transpose(0, 2, 1, 3)
    write_recording(file, volts, range(len(volts)))
    with h5py.File(file, "r+") as recording:
        recording["raw/frequencies_hz"][:] = [1e4, 2e4, 4e4, 8e4]
        if elapsed_s is not None:
            recording["raw/elapsed_s"][:] = elapsed_s
    return file


def test_ic50_from_the_voltages_of_six_cultures(lab, data_dir):
    wells = data_dir / "wells"
    names = [f"culture-{number}" for number in range(1, 7)]
    doses, ratios = [], []
    for name in names:
        truth = json.loads((wells / name / "truth.json").read_text())
        volumes = {frame["hours"]: frame["spheroids"][0]["living_diameter_mm"] ** 3 for frame in truth}
        doses.append(truth[0]["dose_um"])
        ratios.append(volumes[72] / volumes[36])
        original = convert_to_recording(wells / name / "frames", lab.folder / "raw.h5", HOUR_S * np.array([*volumes]))
        add_marks(original, {DOSING_S: "drug added"})
        reference = convert_to_recording(wells / name / "baseline", lab.folder / "empty.h5")
        options = ["--config", wells / "well.json", "--reference", reference, "--output", lab.folder / name]
        subprocess.run([lab.program, "reanalyze", original, *options], check=True)
    plate_map = [f"{name},drug,{dose} uM" for name, dose in zip(names, doses, strict=True)]
    (lab.folder / "map.csv").write_text("\n".join(["well,treatment,dose", *plate_map]))
    result = json.loads(run_analysis(lab, *names, "--mark", "drug", "--plate-map", "map.csv", "--json"))
    expected_ic50 = fit_by_grid_search(np.array(doses[1:]), np.array(ratios[1:]) / ratios[0])[0]
    (drug,) = result["treatments"]
    print(f"IC50 {drug['ic50']} ({drug['ic50_low']} to {drug['ic50_high']}), expected {expected_ic50}")
    assert drug["ic50"] == pytest.approx(expected_ic50, rel=0.25)
    assert drug["dose_unit"] == "µM"
    assert "has no dose" in run_analysis(lab, *names, "--mark", "drug", status=2)
