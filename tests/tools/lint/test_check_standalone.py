"""The check of ./run lint that compiles sources one by one, on a small project with a unity build."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[3] / "tools" / "lint" / "check_standalone.py"
SOURCES = {
    "daemon/count.h": "#pragma once\nusing Count = int;\n",
    "daemon/inner.h": '#include "daemon/count.h"\n',
    "daemon/outer.h": '#include "daemon/inner.h"\n',
    "daemon/a.cpp": '#include "daemon/count.h"\nCount a;\n',
    "daemon/b.cpp": '#include "daemon/count.h"\nCount b;\n',
    "daemon/c.cpp": '#include "daemon/outer.h"\nCount c;\n',
}


def commit_all(root):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "daemon"], [*identity, "commit", "--message=change"]):
        subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)


@pytest.fixture
def project(tmp_path, bin_dir):
    for name, text in SOURCES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    commit_all(tmp_path)
    unity_file = tmp_path / "build" / "Unity" / "unity_0_cxx.cxx"
    unity_file.parent.mkdir(parents=True)
    unity_file.write_text("".join(f'#include "{tmp_path / name}"\n' for name in SOURCES if name.endswith(".cpp")))
    compiler = json.loads((bin_dir.parent / "compile_commands.json").read_text())[0]["command"].split()[0]
    entry = {"file": str(unity_file), "command": f"{compiler} -I{tmp_path} -o unity.o -c {unity_file}"}
    (tmp_path / "build" / "compile_commands.json").write_text(json.dumps([entry]))
    return tmp_path


def run_standalone_check(root, *options):
    command = [sys.executable, SCRIPT, "build", *options]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)


def test_complete_sources_pass(project):
    result = run_standalone_check(project)
    assert (result.returncode, result.stdout) == (0, "Compiled 2 of 2 sources alone; 0 failed.\n")


@pytest.mark.parametrize("options", [[], ["--limit", "1"]])
@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize(("name", "text"), [("daemon/c.cpp", "Count c;\n"), ("daemon/inner.h", "")])
def test_a_removed_include_fails(project, name, text, is_committed, options):
    (project / name).write_text(text)
    if is_committed:
        commit_all(project)
    result = run_standalone_check(project, *options)
    assert result.returncode == 1
    assert "daemon/c.cpp:" in result.stderr
