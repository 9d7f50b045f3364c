"""Packs the built Python package, with the libraries that it needs, into a wheel. Prints the wheel's path.

Usage: pack_wheel.py ENV_PREFIX BUILD_DIR OUTPUT_DIR
"""

import base64
import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

from libraries import copy_package_licences

ROOT = Path(__file__).resolve().parents[2]
MODULE = "_core.abi3.so"
# The bundled libraries need the C++ runtime of GCC 12, which this platform tag guarantees.
TAG = "cp312-abi3-manylinux_2_35_x86_64"
SYSTEM_LIBRARIES = {"libgcc_s.so.1", "libstdc++.so.6"}
COMPILED_IN = {"eigen", "highfive", "libstdcxx", "nanobind", "nlohmann_json"}


def bundle_libraries(env: Path, package: Path) -> set[Path]:
    """Each gets a unique soname, so that h5py's copy of the same library stays separate. Returns the sources."""
    listing = subprocess.check_output(["ldd", package / MODULE], text=True)
    found = {name: Path(file).resolve() for name, file in re.findall(r"(\S+) => (/.*) \(0x", listing)}
    sources = {name: file for name, file in found.items() if file.is_relative_to(env) and name not in SYSTEM_LIBRARIES}
    new_names = {name: name.replace(".so", "-eitd.so") for name in sources}
    replacements = [word for old, new in new_names.items() for word in ("--replace-needed", old, new)]

    def patch(file: Path, rpath: str, *options: str) -> None:
        command: list[str | Path] = [env / "bin/patchelf", *replacements, *options, file]
        subprocess.run(command, check=True)
        subprocess.run([env / "bin/patchelf", "--force-rpath", "--set-rpath", rpath, file], check=True)

    (package / "lib").mkdir()
    for name, source in sources.items():
        patch(shutil.copyfile(source, package / "lib" / new_names[name]), "$ORIGIN", "--set-soname", new_names[name])
    patch(package / MODULE, "$ORIGIN/lib")
    return set(sources.values())


def format_metadata(version: str) -> str:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = [
        "Metadata-Version: 2.4",
        f"Name: {project['name']}",
        f"Version: {version}",
        f"Summary: {project['description']}",
        f"License-Expression: {project['license']}",
        f"Requires-Python: {project['requires-python']}",
        *(f"Requires-Dist: {requirement}" for requirement in project["dependencies"]),
    ]
    return "".join(f"{line}\n" for line in lines)


def write_archive(tree: Path, record_name: str, wheel: Path) -> None:
    record = ""
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for file in sorted(path for path in tree.rglob("*") if path.is_file()):
            digest = base64.urlsafe_b64encode(hashlib.sha256(file.read_bytes()).digest()).decode().rstrip("=")
            record += f"{file.relative_to(tree)},sha256={digest},{file.stat().st_size}\n"
            archive.write(file, file.relative_to(tree))
        archive.writestr(record_name, f"{record}{record_name},,\n")


def main(env: Path, build_directory: Path, output_directory: Path) -> None:
    [version] = re.findall(r"^CMAKE_PROJECT_VERSION:\w+=(.*)", (build_directory / "CMakeCache.txt").read_text(), re.M)
    output_directory.mkdir(parents=True, exist_ok=True)
    wheel = output_directory / f"eitd-{version}-{TAG}.whl"
    with tempfile.TemporaryDirectory() as directory:
        tree = Path(directory)
        package, info = tree / "eitd", tree / f"eitd-{version}.dist-info"
        shutil.copytree(ROOT / "tools/python/eitd", package, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(build_directory / "python/eitd" / MODULE, package)
        index = copy_package_licences(env, bundle_libraries(env, package), COMPILED_IN, info / "licenses")
        (info / "licenses/INDEX").write_text("".join(f"{line}\n" for line in index))
        shutil.copy(ROOT / "LICENSE", info / "licenses")
        (info / "METADATA").write_text(format_metadata(version))
        (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: eitd\nRoot-Is-Purelib: false\nTag: {TAG}\n")
        write_archive(tree, f"{info.name}/RECORD", wheel)
    print(wheel)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
