"""The include check of ./run lint, on small source trees."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[3] / "tools" / "lint" / "check_includes.py"


def run_check(root: Path, sources: dict[str, str]) -> list[str]:
    """Writes the sources, and returns the reported violations."""
    for name, text in sources.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    result = subprocess.run([sys.executable, SCRIPT, *sources], cwd=root, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (1 if result.stdout else 0, "")
    return result.stdout.splitlines()


def test_direct_and_transitive_uses_pass(tmp_path: Path) -> None:
    sources = {
        "recon/estimators/a.cpp": '#include "recon/forward/a.h"\n#include "protocol/util/a.h"\n#include <Eigen/Core>',
        "recon/nn/fused/a.inc": '#include "recon/nn/a.h"\n#include "recon/math/a.h"\n// #include "daemon/a.h"',
        "recon/a.cpp": '#include "recon/analysis/a.h"',
        "tools/learn/a.cpp": '#include "fluorescence/a.h"\n#include "recon/a.h"',
        "tests/recon/a.cpp": '#include "daemon/web/a.h"\n#include "tools/a.h"',
    }
    assert run_check(tmp_path, sources) == []


@pytest.mark.parametrize(
    ("layer", "header"),
    [
        ("protocol/util", "protocol/types/a.h"),
        ("recon/math", "protocol/types/a.h"),
        ("recon/forward", "protocol/wire/a.h"),
        ("recon/nn", "recon/forward/a.h"),
        ("recon/analysis", "recon/a.h"),
        ("config", "recon/a.h"),
        ("drivers", "config/a.h"),
        ("daemon", "fluorescence/a.h"),
        ("tools", "daemon/a.h"),
        ("tools", "tests/a.h"),
    ],
)
def test_an_include_against_the_table_fails(tmp_path: Path, layer: str, header: str) -> None:
    source = f"{layer}/nested/a.cpp"
    violations = run_check(tmp_path, {source: f'#include <vector>\n#include "{header}"'})
    assert violations == [f"{source}:2: {layer}/ may not include {header}."]


@pytest.mark.parametrize("line", ["#include <daemon/a.h>", '#include "../daemon/a.h"', '  # include"daemon/a.h"'])
def test_the_spelling_of_an_include_does_not_matter(tmp_path: Path, line: str) -> None:
    violations = run_check(tmp_path, {"config/a.cpp": line, "daemon/a.h": ""})
    assert violations == ["config/a.cpp:1: config/ may not include daemon/a.h."]


def test_a_cycle_is_named(tmp_path: Path) -> None:
    sources = {
        "recon/estimators/a.h": '#include "recon/preprocess/a.h"',
        "recon/preprocess/a.h": '#include "recon/forward/a.h"',
        "recon/forward/a.h": '#include "recon/estimators/a.h"',
    }
    expected = "Include cycle: recon/estimators -> recon/preprocess -> recon/forward -> recon/estimators"
    assert run_check(tmp_path, sources)[-1] == expected


@pytest.mark.parametrize("source", ["recon/new/a.cpp", "protocol/a.h", "new/a.cpp"])
def test_a_directory_outside_the_table_fails(tmp_path: Path, source: str) -> None:
    assert "is in no layer" in run_check(tmp_path, {source: ""})[0]
