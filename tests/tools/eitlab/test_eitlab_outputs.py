"""Outputs: `-` is standard output, and an extension must match the format."""

import io
import os
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from lab_support import SPOT, Lab, potentials, write_eit
from PIL import Image


@pytest.fixture
def lab(bin_dir, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    write_eit(tmp_path / "scene.eit", potentials(SPOT))
    write_eit(tmp_path / "empty.eit", potentials())
    return Lab(bin_dir / "eitlab", tmp_path)


def make_command(lab, *options):
    return lab.command(Path("scene.eit"), "--reference", "empty.eit", *options)


def test_standard_output_has_the_file_alone(lab):
    streamed = subprocess.run(make_command(lab, "--png", "-"), capture_output=True, check=True)
    Image.open(io.BytesIO(streamed.stdout)).verify()
    assert streamed.stdout.endswith(b"IEND\xaeB`\x82")
    assert b"Wrote" in streamed.stderr
    expected = lab.read()
    lab.output = Path("-")
    with h5py.File(io.BytesIO(subprocess.check_output(make_command(lab)))) as file:
        np.testing.assert_array_equal(file["images"], expected)
    assert set(os.listdir()) == {"scene.eit", "empty.eit", "settings.json", "out.h5"}


def test_a_closed_pipe_ends_the_program_quietly_and_leaves_no_file(lab):
    read_end, write_end = os.pipe()
    os.close(read_end)
    lab.output = Path("-")
    result = subprocess.run(make_command(lab), stdout=write_end, stderr=subprocess.PIPE, check=False)
    os.close(write_end)
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE, b"")
    assert set(os.listdir()) == {"scene.eit", "empty.eit", "settings.json"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("export in --report r.pdf", "--report writes HTML, but r.pdf has the extension .pdf. Use .html."),
        ("export in --trends t.xlsx", "--trends writes CSV"),
        ("export in --png -", "--png writes a directory"),
        ("export in --trends - --events -", "--trends and --events would both write to standard output"),
        ("dose-response in --mark dose --json --csv -", "--json and --csv would both write"),
        ("reconstruct in --config c --output o.h5 --png p.jpg", "--png writes PNG"),
        ("fmt train --output -", "cannot go to standard output"),
    ],
)
def test_an_output_that_cannot_be_written_as_named_is_refused(lab, arguments, expected):
    assert expected in lab.run([str(lab.program), *arguments.split()], status=2)
    assert set(os.listdir()) == {"scene.eit", "empty.eit", "settings.json"}
