"""Checks each #include against ALLOWED_USES, which docs/development.md summarises.

Usage, from the repository root: check_includes.py SOURCE...
Prints each violation, and exits with status 1 if there is any.
"""

import graphlib
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

# What each layer may use directly; uses are transitive. A layer includes its subdirectories, except for `recon`, which
# is only the files directly in it.
ALLOWED_USES: dict[str, tuple[str, ...]] = {
    "protocol/util": (),
    "protocol/types": ("protocol/util",),
    "protocol/wire": ("protocol/types",),
    "protocol/recording": ("protocol/wire",),
    "drivers": ("protocol/recording",),
    "config": ("protocol/recording",),
    "recon/math": ("protocol/util",),
    "recon/forward": ("protocol/types", "recon/math"),
    "recon/preprocess": ("recon/forward",),
    "recon/nn": ("protocol/types", "recon/math"),
    "recon/estimators": ("recon/preprocess", "recon/nn"),
    "recon/analysis": ("protocol/types", "recon/math"),
    "recon": ("recon/estimators", "recon/analysis"),
    "fluorescence": ("recon",),
    "daemon": ("drivers", "config", "recon"),
    "tools": ("drivers", "config", "fluorescence"),
    "tests": ("daemon", "tools"),
}
TOP_LEVEL_DIRECTORIES = {layer.split("/")[0] for layer in ALLOWED_USES}
INCLUDE_PATTERN = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def find_layer(path: Path) -> str | None:
    directory = "/".join(path.parent.parts[:2])
    if directory in ALLOWED_USES:
        return directory
    top_level = path.parts[0]
    return top_level if top_level in ALLOWED_USES and top_level != "recon" else None


def is_use_allowed(user: str, used: str) -> bool:
    return user == used or any(is_use_allowed(direct, used) for direct in ALLOWED_USES[user])


def read_includes(source: Path) -> Iterator[tuple[int, Path]]:
    """The line number of each include of a project file, and its path from the repository root."""
    for line_number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), start=1):
        if match := INCLUDE_PATTERN.match(line):
            sibling = source.parent / match[1]
            header = Path(os.path.normpath(sibling if sibling.is_file() else match[1]))
            if header.parts[0] in TOP_LEVEL_DIRECTORIES:
                yield line_number, header


def find_violations(sources: Sequence[Path]) -> Iterator[str]:
    uses = graphlib.TopologicalSorter[str]()
    for source in sources:
        user = find_layer(source)
        if user is None:
            yield f"{source}: {source.parent}/ is in no layer. Move the file, or add the directory to ALLOWED_USES."
            continue
        for line_number, header in read_includes(source):
            used = find_layer(header)
            if used is None or not is_use_allowed(user, used):
                yield f"{source}:{line_number}: {user}/ may not include {header}."
            if used is not None and used != user:
                uses.add(user, used)
    try:
        uses.prepare()
    except graphlib.CycleError as error:
        yield "Include cycle: " + " -> ".join(reversed(error.args[1]))


def main() -> int:
    violations = list(find_violations([Path(argument) for argument in sys.argv[1:]]))
    for violation in violations:
        print(violation)
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
