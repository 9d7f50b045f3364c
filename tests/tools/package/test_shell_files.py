"""The generated man pages and Bash completions, against each program's own --help."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

GENERATOR = Path(__file__).resolve().parents[3] / "tools/package/shell_files.py"


@pytest.fixture(scope="module")
def share_directory(bin_dir, tmp_path_factory):
    directory = tmp_path_factory.mktemp("share")
    programs = [bin_dir / name for name in ("eitd", "eitctl", "eitlab")]
    subprocess.run([sys.executable, GENERATOR, directory, *programs], check=True)
    return directory


def complete_line(share_directory, line):
    words = line.split(" ")
    script = f"""
        source {shlex.quote(str(share_directory / "bash-completion/completions" / words[0]))}
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _{words[0]} {shlex.join([words[0], words[-1], words[-2]])}
        echo "${{COMPREPLY[*]}}"
    """
    return set(subprocess.check_output(["bash", "-ec", script], text=True).split())


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("eitlab rec", {"reconstruct"}),
        ("eitlab fmt t", {"train"}),
        ("eitlab reconstruct in.csv --order ", {"fixed", "rotated"}),
        ("eitlab fmt reconstruct --method ", {"l1", "l2"}),
        ("eitlab reconstruct --config ", set()),
        ("eitctl --config well.json sta", {"start", "status"}),
        ("eitctl start --con", {"--config"}),
    ],
)
def test_bash_completes_commands_options_and_choices(share_directory, line, expected):
    assert complete_line(share_directory, line) == expected


@pytest.mark.parametrize("command", ["eitd", "eitlab reconstruct", "eitlab dose-response", "eitlab fmt evaluate"])
def test_every_option_of_the_help_is_documented_and_completed(bin_dir, share_directory, command):
    program, *subcommands = command.split()
    help_text = subprocess.check_output([bin_dir / program, *subcommands, "--help"], text=True)
    options = set(re.findall(r"^ {1,12}(?:-\w, +)?(--[\w-]+)", help_text, re.MULTILINE))
    assert len(options) > 3
    assert complete_line(share_directory, f"{command} --") == options
    page = (share_directory / f"man/man1/{command.replace(' ', '-')}.1").read_text().replace(r"\-", "-")
    assert set(re.findall(r"^\.TP\n\\fB\\&(--[\w-]+)", page, re.MULTILINE)) == options


@pytest.mark.skipif(not shutil.which("groff"), reason="groff is not installed")
def test_the_man_pages_format_without_warnings(share_directory):
    pages = sorted(share_directory.glob("man/man1/*"))
    result = subprocess.run(["groff", "-man", "-Tutf8", "-ww", "-z", *pages], capture_output=True, check=True)
    assert result.stderr == b""
