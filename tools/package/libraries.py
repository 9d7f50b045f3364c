"""Puts the libraries that the programs need, and their licences, into a package's tree.

Usage: libraries.py ENV_PREFIX TREE PROGRAM...
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

# What ldd cannot see, as it is loaded with dlopen: MKL's kernels for each kind of processor, and parts of CUDA.
LOADED_LATER = re.compile(
    r"lib(mkl_(def|mc3|avx\d+|vml_\w+)|cudnn_\w+|nvrtc|nvrtc-builtins|caffe2_nvrtc|torch_cuda_linalg)\.so[.\d]*"
)
# Header-only packages, which are compiled into the programs.
COMPILED_IN = {"cli11", "cpp-httplib", "cppzmq", "eigen", "highfive", "nlohmann_json"}
SERIALPORT = "libserialport.so.0"
SERIALPORT_LICENCES = ["doc/libserialport0/copyright", "common-licenses/LGPL-3", "common-licenses/GPL-3"]


def find_libraries(env: Path, programs: list[str]) -> set[Path]:
    """Their real paths. The C library and the GPU's driver stay the system's."""
    later = [str(file) for file in (env / "lib").iterdir() if LOADED_LATER.fullmatch(file.name)]
    listing = subprocess.run(["ldd", *programs, *later], capture_output=True, text=True, check=True).stdout
    found = {Path(file).resolve() for file in later + re.findall(r"=> (/.*) \(0x", listing)}
    return {file for file in found if file.is_relative_to(env) or file.name == SERIALPORT}


def copy_libraries(env: Path, libraries: set[Path], folder: Path) -> None:
    folder.mkdir()
    for library in libraries:
        shutil.copyfile(library, folder / library.name)
    for link in (env / "lib").iterdir():
        if link.resolve() in libraries and not (folder / link.name).exists():
            (folder / link.name).symlink_to(link.resolve().name)


def copy_package_licences(env: Path, libraries: set[Path], compiled_in: set[str], folder: Path) -> list[str]:
    """The texts are in the package manager's cache, except for those that a package installs. Returns their index."""
    names = {str(file.relative_to(env)) for file in libraries if file.is_relative_to(env)}
    index = []
    for record in sorted((env / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if package["name"] not in compiled_in and names.isdisjoint(package["files"]):
            continue
        info = Path(package["extracted_package_dir"], "info")
        if not info.is_dir():
            sys.exit(f"{info} is gone, and with it the licence. Delete {env}, and run this again through ./run.")
        if (info / "licenses").is_dir():
            shutil.copytree(info / "licenses", folder / package["name"], copy_function=shutil.copyfile)
        index.append(f"{package['name']} {package['version']}: {package['license']}")
    shutil.copytree(env / "share/licenses", folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    return index


def copy_licences(env: Path, libraries: set[Path], folder: Path) -> None:
    index = copy_package_licences(env, libraries, COMPILED_IN, folder)
    index += ["libserialport: LGPL-3.0-or-later", "uplot: MIT"]
    (folder / "libserialport").mkdir()
    for text in SERIALPORT_LICENCES:
        shutil.copy(Path("/usr/share", text), folder / "libserialport")
    (folder / "uplot").mkdir()
    shutil.copy(env.parent / "node_modules/uplot/LICENSE", folder / "uplot")
    (folder / "INDEX").write_text(
        "These come unchanged from conda-forge, which has their recipes and sources; uPlot from npm; libserialport\n"
        "from the distribution that this package was built on.\n\n" + "".join(f"{line}\n" for line in sorted(index))
    )


def main(prefix: str, tree: str, *programs: str) -> None:
    env = Path(prefix).resolve()
    libraries = find_libraries(env, list(programs))
    copy_libraries(env, libraries, Path(tree, "lib"))
    copy_licences(env, libraries, Path(tree, "licences"))


if __name__ == "__main__":
    main(*sys.argv[1:])
