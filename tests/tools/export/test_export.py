"""eitlab export and overlay, on experiments whose course make_experiment.cpp states, and on a running daemon's."""

import base64
import csv
import json
import re
import shutil
import subprocess
from collections.abc import Callable
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
import tifffile
from rig import Rig

NAME = "=A1"
MARK = '@10 µM, "drug";=B2 <script>'
ORIGINAL_RECORDING = Path(__file__).parents[2] / "protocol" / "recording" / "version-1.h5"
Lab = Callable[..., str]


@pytest.fixture(scope="module")
def experiments(bin_dir: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("experiments")
    for arguments in (("treated", NAME, "100", "40", "0.25", MARK), ("control", "control", "80", "20", "1", "No Drug")):
        subprocess.run([bin_dir.parent / "tests" / "make_experiment", *arguments], cwd=folder, check=True)
    return folder


@pytest.fixture
def lab(bin_dir: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Lab:
    monkeypatch.chdir(tmp_path)

    def run(*arguments: str | Path, status: int = 0) -> str:
        result = subprocess.run([bin_dir / "eitlab", *arguments], capture_output=True, text=True, check=False)
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    return run


def rows(file: str) -> list[dict[str, str]]:
    with Path(file).open(newline="", encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


def parse_plots(html: str) -> list[ElementTree.Element]:
    return [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", html, re.DOTALL)]


def get_paths(plot: ElementTree.Element, class_name: str) -> list[str]:
    return [element.attrib["d"] for element in plot.iter() if element.get("class") == class_name]


def contrast(minute: float, frequency: int = 0) -> float:
    return -0.1 * (1 + minute / 40) * (0.25 if minute > 40 else 1) / (1 + frequency)


def test_the_trends_are_long_and_texts_stay_texts(lab: Lab, experiments: Path) -> None:
    for _ in range(2):
        lab("export", experiments / "treated", "--trends", "t.csv", "--events", "e.csv")
    table = rows("t.csv")
    assert list(table[0])[:6] == ["time", "elapsed_s", "region", "frequency_hz", "value", "baseline"]
    expected = [contrast(minute, f) / 4 for minute in range(100) for f in range(4)]
    assert [float(row["value"]) for row in table] == pytest.approx(expected, rel=0.03)
    assert (table[4]["time"], table[4]["region"]) == ("2027-01-15T08:01:00.000Z", "'=A1")
    safe = "'@10 µM, \"drug\";'=B2 <script>"
    assert {(row["elapsed_s"], row["mark"]) for row in table if row["mark"]} == {("2460.000", safe)}
    assert [(row["elapsed_s"], row["text"]) for row in rows("e.csv")] == [("2430.000", safe)]
    assert {row["mark_time"] for row in table} == {"", "2027-01-15T08:40:30.000Z"}


def test_a_csv_has_a_byte_order_mark_only_if_it_is_not_ascii(lab: Lab, experiments: Path) -> None:
    for name, start in (("treated", b"\xef\xbb\xbftime,"), ("control", b"time,")):
        lab("export", experiments / name, "--events", "e.csv")
        assert Path("e.csv").read_bytes().startswith(start)


def test_info_describes_an_experiment_and_lists_a_directory_of_them(lab: Lab, experiments: Path) -> None:
    assert re.search(
        r"(?s)experiment +control\n.*frame sets +80\n.*mark .*No Drug", lab("info", experiments / "control")
    )
    listed = lab("info", experiments).splitlines()[1:]
    assert [line.split()[-2:] for line in listed] == [
        ["control", str(experiments / "control")],
        [NAME, str(experiments / "treated")],
    ]
    assert "holds no recording" in lab("info", Path.cwd(), status=2)


@pytest.mark.parametrize("options", [(), ("--regions", "latest")])
def test_fit_quality_follows_the_released_columns(lab: Lab, experiments: Path, options: tuple[str, ...]) -> None:
    lab("export", experiments / "treated", "--trends", "t.csv", *options)
    table = rows("t.csv")
    released = "time,elapsed_s,region,frequency_hz,value,baseline,area_mm2,x_mm,y_mm,sum_mm2,medium,frame,mark,events"
    assert ",".join(table[0]) == released + ",misfit,reliable,uniform_level,software,method,sensor,mark_time"
    expected = [("25", "0") if 30 <= minute < 35 else ("1", "1") for minute in range(100)]
    assert [(row["misfit"], row["reliable"]) for row in table[::4]] == expected
    levels = [-1e-4 * minute * (1 + f) for minute in range(100) for f in range(4)]
    assert [float(row["uniform_level"]) for row in table] == pytest.approx(levels)


def test_an_area_below_the_resolution_is_an_empty_cell_and_a_gap(lab: Lab, experiments: Path) -> None:
    lab("export", experiments / "treated", "--trends", "t.csv", "--report", "r.html")
    expected = [f == 3 or 10 <= minute < 15 for minute in range(100) for f in range(4)]
    assert [row["area_mm2"] == "" for row in rows("t.csv")] == expected
    (plot,) = (plot for plot in parse_plots(Path("r.html").read_text()) if "Area (mm²)" in plot.itertext())
    assert [line.count("M") for line in get_paths(plot, "line")] == [2, 2, 2]

    overlay = ("overlay", experiments / "control", "--mark", "drug", "--quantity", "area_mm2", "--csv", "o.csv")
    lab(*overlay, "--window", "15min")
    assert [row["normalised"] == row["area_mm2"] == "" for row in rows("o.csv")] == [10 <= m < 15 for m in range(80)]
    assert float(rows("o.csv")[20]["normalised"]) == pytest.approx(1, rel=0.05)
    assert "below the resolution" in lab(*overlay, "--frequency", "70000", status=2)


def test_spheroids_have_a_row_for_each_fit_and_object(lab: Lab, experiments: Path) -> None:
    lab("export", experiments / "treated", "--spheroids", "s.csv")
    table = rows("s.csv")
    fixed = "time,elapsed_s,well,treatment,dose,id,x_mm,y_mm,diameter_mm,diameter_sd_mm,volume_mm3"
    assert ",".join(table[0]) == fixed + ",kind,volume_sd_mm3,misfit,reliable,frame,baseline,software,method,sensor"
    lines = [line.rsplit(",", 3)[0] for line in Path("s.csv").read_text().splitlines()]
    assert lines[1] == "2027-01-15T08:00:00.000Z,0.000,,,,1,3,2,0.575882,0.0230353,0.1,spheroid,0.012,1,1,0,first"
    assert lines[12] == "2027-01-15T08:10:00.000Z,600.000,,,,2,-4,0,,,,bubble,,1,1,10,first"
    volumes = {int(row["frame"]): float(row["volume_mm3"]) for row in table if row["id"] == "1"}
    assert volumes == pytest.approx({minute: -contrast(minute) for minute in range(100) if not 60 <= minute < 65})
    assert [int(row["frame"]) for row in table if row["reliable"] == "0"] == list(range(30, 35))

    lab("export", experiments / "treated", "--spheroids", "s.csv", "--from", "15min", "--to", "0.5h", "--every", "600")
    found = [(row["frame"], row["kind"]) for row in rows("s.csv")]
    assert found == [("15", "spheroid"), ("20", "spheroid"), ("20", "irregular"), ("30", "spheroid")]

    lab("export", experiments / "treated", "--spheroids", "s.csv", "--from", "60min", "--to", "64min")
    assert Path("s.csv").read_text().splitlines() == [",".join(table[0])]


def test_the_report_leads_with_the_diameter(lab: Lab, experiments: Path) -> None:
    lab("export", experiments / "treated", "--report", "r.html")
    html = Path("r.html").read_text()
    plots = parse_plots(html)
    assert {"Living diameter (mm), ± 2 SD", "Spheroid 1"} <= set(plots[0].itertext())
    assert [band.count("Z") for band in get_paths(plots[0], "band")] == [2]
    assert [path.count("Z") for plot in plots for path in get_paths(plot, "shaded")] == [1] * len(plots)
    assert "Unreliable in 5 image sets" in html
    assert "Spheroid 1 at (3.00, 2.00) mm: diameter 0.549 ± 0.022 mm" in html
    assert "Object 2 at (-4.00, 0.00) mm: a bubble" in html
    assert "Object 3 at (0.00, -3.00) mm: not spherical" in html
    (levels,) = (plot for plot in plots if "Uniform relative change" in plot.itertext())
    assert len(get_paths(levels, "line")) == 4

    lab("export", experiments / "treated", "--report", "r.html", "--from", "60min", "--to", "64min")
    assert "No spheroid was found" in Path("r.html").read_text()
    assert "class='shaded'" not in Path("r.html").read_text()


def test_the_report_holds_each_of_many_marks_once_and_not_in_every_plot(lab: Lab, experiments: Path) -> None:
    lab("export", experiments / "treated", "--report", "few.html")
    recording = shutil.copy(experiments / "treated" / "day-00.h5", "marked.h5")
    texts = [f"note {index} " + "µ" * 200 for index in range(1000)]
    columns = {"kind": ["mark"] * 1000, "text": texts, "elapsed_s": np.linspace(0, 5900, 1000), "time_ns": [0] * 1000}
    with h5py.File(recording, "r+") as file:
        for name, values in columns.items():
            file["events"][name].resize((1000,))
            file["events"][name][:] = values
    lab("export", recording, "--report", "many.html")
    html = Path("many.html").read_text()
    assert all(html.count(text) == 1 for text in texts)
    assert {len(get_paths(plot, "mark")) for plot in parse_plots(html)} <= set(range(15, 21))
    assert Path("many.html").stat().st_size - Path("few.html").stat().st_size < 1.4 * len("".join(texts).encode())


def test_what_an_old_recording_lacks_is_left_empty(lab: Lab) -> None:
    lab("export", ORIGINAL_RECORDING, "--trends", "t.csv", "--report", "r.html")
    assert {(row["misfit"], row["reliable"], row["uniform_level"]) for row in rows("t.csv")} == {("", "", "")}
    html = Path("r.html").read_text()
    assert "<td>Not recorded.</td>" in html
    assert not re.search("Spheroids|uniform level|Misfit", html)
    assert "holds no spheroid fits" in lab("export", ORIGINAL_RECORDING, "--spheroids", "s.csv", status=2)
    assert not Path("s.csv").exists()


def test_regions_can_be_redefined_over_a_chosen_span(lab: Lab, experiments: Path) -> None:
    inside, away = {"name": "in", "x_mm": 3, "y_mm": 2}, {"name": "away", "x_mm": 3, "y_mm": -2}
    text = json.dumps({"regions": [region | {"radius_mm": 1} for region in (inside, away)]})
    Path("r.json").write_text(text, encoding="utf-8-sig")
    span = ("--from", "10min", "--to", "0.5h", "--every", "600")
    lab("export", experiments / "treated", "--trends", "t.csv", "--regions", "r.json", *span)
    found = [float(row["value"]) for row in rows("t.csv") if row["frequency_hz"] == "10000"]
    assert found == pytest.approx([contrast(10), 0, contrast(20), 0, contrast(30), 0], abs=1e-4)


def test_the_stack_has_its_values_axes_and_pixel_size(lab: Lab, experiments: Path) -> None:
    lab("export", experiments / "treated" / "day-00.h5", "--tiff", "s.tif")
    with tifffile.TiffFile("s.tif") as tiff:
        stack = tiff.asarray()
        assert (tiff.series[0].axes, stack.shape, stack.dtype) == ("TCYX", (100, 4, 64, 64), np.float32)
        assert (tiff.imagej_metadata["unit"], tiff.imagej_metadata["finterval"]) == ("mm", 60)
        assert tiff.pages[0].resolution == pytest.approx((64 / 15, 64 / 15))
    assert stack[30, 2, 23, 44] == pytest.approx(contrast(30, 2), abs=2e-4)


def test_frames_and_the_report_show_the_same_pictures(lab: Lab, experiments: Path) -> None:
    lab("export", experiments / "treated", "--png", "frames", "--report", "r.html")
    frames = sorted(Path("frames").iterdir())
    html = Path("r.html").read_text()
    pictures = [base64.b64decode(text) for text in re.findall(r'base64,([^"]+)', html)]
    assert (len(frames), len(pictures)) == (100, 8)
    assert [pictures[0], pictures[-1]] == [frames[0].read_bytes(), frames[-1].read_bytes()]
    assert pictures[0] != pictures[-1]
    assert not re.search("<script|<b>|src=.http", html)
    assert MARK in unescape(html)
    assert len(parse_plots(html)) == 7
    assert "it holds files" in lab("export", experiments / "treated", "--png", "frames", status=2)


def test_an_overlay_is_aligned_and_normalised_at_the_marks(lab: Lab, experiments: Path) -> None:
    both = (experiments / "treated", experiments / "control")
    lab("overlay", *both, "--mark", "drug", "--svg", "o.svg", "--csv", "o.csv")
    found = {(row["experiment"], float(row["since_mark_s"])): float(row["normalised"]) for row in rows("o.csv")}
    assert [found[name, s] for name in ("'=A1", "control") for s in (-30, 1170)] == pytest.approx(
        [1, 0.25 * 2.5 / 2, 1, 3 / 2], rel=0.01
    )
    assert {NAME, "control"} <= {text.strip() for text in ElementTree.parse("o.svg").getroot().itertext()}
    assert '"No Drug"' in lab("overlay", *both, "--mark", "10 µM", "--svg", "o.svg", status=2)
    assert "--region" in lab("overlay", *both, "--mark", "drug", "--region", "x", "--svg", "o.svg", status=2)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ((), "say what to write"),
        (("--trends", "a.csv", "--events", "./a.csv"), "two outputs"),
        (("--trends", "a.csv", "--from", "3d"), "no trends between"),
        (("--spheroids", "a.csv", "--from", "3d"), "no spheroid fits between"),
        (("--trends", "a.csv", "--spheroids", "a.csv"), "two outputs"),
        (("--trends", "a.csv", "--to", "99999d"), "too long"),
        (("--trends", "missing/a.csv"), "cannot write"),
        (("--trends", "well.json"), "has the extension .json"),
    ],
)
def test_bad_usage_writes_nothing(lab: Lab, experiments: Path, options: tuple[str, ...], expected: str) -> None:
    assert expected in lab("export", experiments / "control", *options, status=2)
    assert not list(Path().iterdir())


def test_standard_output_equals_the_file(lab: Lab, bin_dir: Path, experiments: Path) -> None:
    lab("export", experiments / "treated", "--events", "events.CSV")
    command: list[str | Path] = [
        bin_dir / "eitlab",
        "export",
        experiments / "treated",
        "--trends",
        "t",
        "--events",
        "-",
    ]
    assert subprocess.check_output(command) == Path("events.CSV").read_bytes()


def test_a_running_experiment_exports_what_was_published(lab: Lab, rig: Rig) -> None:
    rig.settings["imaging"] = {"method": "linear", "baseline_frames": 5}
    rig.start_emulator("--scene", "spheroid", "--appear-at", "10")
    rig.subscribe()
    rig.start_daemon()
    trend = rig.until("trend", lambda header: header["frame"] > 20)[-1].header
    assert rig.control("mark", "dose").returncode == 0
    acquired = rig.status(lambda _: True)["counters"]["acquired"]
    folder = rig.status(lambda header: header["recording"]["recorded"] > acquired)["experiment"]["folder"]
    lab("export", folder, "--trends", "t.csv")
    table = [row for row in rows("t.csv") if row["region"] == "well"]
    found = [float(row["value"]) for row in table if int(row["frame"]) == trend["frame"]]
    assert found == pytest.approx(trend["regions"][0]["value"], rel=1e-5)
    assert {row["mark"] for row in table} == {"", "dose"}
