"""eitlab reanalyze, and the provenance in the outputs that follow it."""

import csv
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
import tifffile
from lab_recording import add_marks, write_recording
from lab_support import SENSOR, SPOT, Lab, potentials, shows
from PIL import Image

EMPTY = potentials()[None]
CELLS = potentials(SPOT)[None]


@pytest.fixture
def lab(bin_dir: Path, tmp_path: Path) -> Lab:
    """The experiment "original" has two files of 4 frame sets, and a second baseline taken over its cells."""
    first = write_recording(tmp_path / "original" / "1.h5", np.array([CELLS] * 4), range(4), {0: EMPTY})
    write_recording(tmp_path / "original" / "2.h5", np.array([CELLS] * 4), range(10, 14), {10: CELLS})
    add_marks(first, {0.75: "drug added"})
    return Lab(bin_dir / "eitlab", tmp_path)


def run_eitlab(lab, *arguments, status=0):
    return lab.run([str(word) for word in (lab.program, *arguments)], status)


def reanalyze(lab, *options, source="original", output="new", status=0):
    return run_eitlab(lab, "reanalyze", source, "--config", lab.config, "--output", output, *options, status=status)


def read_column(directory, dataset):
    parts = []
    for file in sorted(directory.glob("*.h5")):
        with h5py.File(file) as recording:
            parts.append(np.array(recording[dataset]))
    return np.concatenate(parts)


def read_rows(file):
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))


def test_the_result_keeps_the_experiment_and_equals_reconstruct(lab):
    original, new = lab.folder / "original", lab.folder / "new"
    contents = {file: file.read_bytes() for file in original.iterdir()}
    reanalyze(lab)
    assert {file: file.read_bytes() for file in original.iterdir()} == contents
    for dataset in ("raw/volts", "raw/frame", "raw/time_ns", "raw/elapsed_s"):
        assert np.array_equal(read_column(new, dataset), read_column(original, dataset))
    images = read_column(new, "images/pixels")
    assert np.array_equal(images, lab.images(original))
    assert np.array_equal(images, lab.images(new))
    run_eitlab(lab, "export", "new", "--events", "e.csv")
    mark = read_rows(lab.folder / "e.csv")[0]
    assert (mark["elapsed_s"], mark["text"]) == ("0.750", "drug added")
    reanalyze(lab, source="new", output="newer")


def test_a_reference_replaces_the_stored_baselines(lab):
    reference = write_recording(lab.folder / "empty.h5", np.array([EMPTY] * 2), range(2))
    reanalyze(lab, "--reference", reference)
    assert all(shows(images[0]) for images in read_column(lab.folder / "new", "images/pixels"))
    assert "new baseline" not in run_eitlab(lab, "overlay", "new", "--mark", "drug", "--svg", "o.svg", "--absolute")


def test_lines_break_at_a_new_baseline(lab):
    reanalyze(lab)
    run_eitlab(lab, "overlay", "new", "--mark", "drug", "--svg", "o.svg", "--absolute")
    run_eitlab(lab, "export", "new", "--report", "r.html")
    html = (lab.folder / "r.html").read_text()
    assert "from-0, then from-10 from" in html
    for svg in ((lab.folder / "o.svg").read_text(), re.findall("<svg.*?</svg>", html, re.DOTALL)[0]):
        plot = ElementTree.fromstring(svg)
        assert [path.attrib["d"].count("M") for path in plot.iter() if path.get("class") == "line"] == [2]
        assert any(text.startswith("new baseline") for text in plot.itertext())


def test_outputs_state_their_provenance(lab):
    reanalyze(lab)
    run_eitlab(lab, "export", "new", "--trends", "t.csv", "--report", "r.html", "--tiff", "s.tif", "--png", "frames")
    run_eitlab(lab, "overlay", "new", "--mark", "drug", "--svg", "o.svg", "--csv", "o.csv", "--absolute")
    lab.images(lab.folder / "new")
    texts = [(lab.folder / name).read_text() for name in ("t.csv", "r.html", "o.svg", "o.csv")]
    with tifffile.TiffFile(lab.folder / "s.tif") as tiff, Image.open(lab.folder / "frames" / "000001.png") as image:
        texts += [tiff.pages[0].software, image.text["Description"]]
    assert all("from-0" in text for text in texts)
    with h5py.File(lab.output) as file:
        assert "the recording stores" in file.attrs["baseline"]
        texts.append(str(dict(file.attrs)))
    for text in texts:
        assert re.search(r"eitd \d+\.\d+\.\d+ \(commit ([0-9a-f]{12,}(-modified)?|unknown)\)", text)
        assert "linear" in text
        assert "15 mm disc with 16 electrodes" in text


def test_export_refuses_settings_that_it_cannot_apply(lab):
    reanalyze(lab)
    settings = json.loads(lab.config.read_text()) | {"regions": []}
    export = ("export", "new", "--trends", "t.csv", "--config", lab.config)
    lab.config.write_text(json.dumps(settings))
    run_eitlab(lab, *export)
    for change in ({"sensor": SENSOR | {"diameter_mm": 16}}, {"imaging": {"method": "live"}}):
        lab.config.write_text(json.dumps(settings | change))
        assert "eitlab reanalyze" in run_eitlab(lab, *export, status=2)


def test_an_interrupted_run_resumes_with_the_same_results(lab):
    lab.configure(method="live", grid=32, cold_iterations=20, warm_iterations=1)
    random = np.random.default_rng(1)
    write_recording(lab.folder / "long" / "1.h5", np.array([CELLS] * 4), range(4), {0: EMPTY})
    write_recording(lab.folder / "long" / "2.h5", CELLS + random.normal(0, 1e-6, (6, *CELLS.shape)), range(4, 10))
    reanalyze(lab, source="long", output="whole")

    # A directory has the name of the last checkpoint, so the run fails after its first file.
    partial = lab.folder / "new.partial"
    partial.mkdir()
    (partial / "reanalysis.txt").write_bytes((lab.folder / "whole" / "reanalysis.txt").read_bytes())
    obstacle = partial / "10.checkpoint"
    (obstacle / "entry").mkdir(parents=True)
    reanalyze(lab, source="long", status=1)
    assert not (lab.folder / "new").exists()
    (obstacle / "entry").rmdir()
    obstacle.rmdir()

    settings = lab.config.read_text()
    lab.configure()
    assert "Remove it" in reanalyze(lab, source="long", status=2)
    lab.config.write_text(settings)
    assert "resuming after 4 of 10" in reanalyze(lab, source="long")
    assert not partial.exists()
    for dataset in ("raw/frame", "images/pixels", "trends/regions/value"):
        expected = read_column(lab.folder / "whole", dataset)
        assert read_column(lab.folder / "new", dataset) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("output", "message"),
    [("original", "never changed"), ("original/new", "never changed"), ("settings.json", "never overwritten")],
)
def test_nothing_is_overwritten(lab, output, message):
    files = set(lab.folder.rglob("*"))
    assert message in reanalyze(lab, output=output, status=2)
    assert set(lab.folder.rglob("*")) == files
