"""Compiles sources one by one, since in a unity build the earlier sources hide a missing #include.

Usage, from the repository root: check_standalone.py BUILD_DIRECTORY [--limit COUNT]
Prints the compiler's errors, and exits with status 1 if there is any.
"""

import argparse
import functools
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from check_includes import read_includes


def read_syntax_commands(build_directory: Path) -> dict[Path, list[str]]:
    """For each source that follows another in a unity file, the command that checks it alone."""
    commands = {}
    for entry in json.loads((build_directory / "compile_commands.json").read_text(encoding="utf-8")):
        unity_file = Path(entry["file"])
        if unity_file.parent.name != "Unity":
            continue
        arguments = shlex.split(entry["command"])
        for name in re.findall(r'#include "(.*)"', unity_file.read_text(encoding="utf-8"))[1:]:
            commands[Path(os.path.relpath(name))] = [*arguments[: arguments.index("-o")], "-w", "-fsyntax-only", name]
    return commands


@functools.cache
def find_included_headers(path: Path) -> frozenset[Path]:
    """The project's headers that it includes, directly or not."""
    direct = {header for _, header in read_includes(path) if header.is_file() and header != path}
    return frozenset(direct.union(*map(find_included_headers, direct)))


def run_git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], capture_output=True, text=True, check=True).stdout


def order_by_latest_change(sources: Sequence[Path]) -> Iterator[Path]:
    """For the working tree, and then each commit: the sources that it changed, and those whose headers it changed."""
    uncommitted = run_git("diff", "--name-only", "HEAD") + run_git("ls-files", "--others", "--exclude-standard")
    for names in [uncommitted, *run_git("log", "--name-only", "--format=%x00").split("\0")]:
        changed = set(map(Path, names.splitlines()))
        yield from (source for source in sources if source in changed)
        yield from (source for source in sources if changed & find_included_headers(source))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build_directory", type=Path)
    parser.add_argument("--limit", type=int, help="check only this many: those that changed last")
    options = parser.parse_args()

    commands = read_syntax_commands(options.build_directory)
    sources = list(commands)
    if options.limit is not None:
        sources = list(dict.fromkeys(order_by_latest_change(sources)))[: options.limit]
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        statuses = list(pool.map(subprocess.call, (commands[source] for source in sources)))
    failure_count = sum(status != 0 for status in statuses)
    print(f"Compiled {len(sources)} of {len(commands)} sources alone; {failure_count} failed.")
    return 1 if failure_count else 0


if __name__ == "__main__":
    sys.exit(main())
