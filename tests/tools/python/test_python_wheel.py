"""The wheel, installed outside the checkout."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import eitd
from eitd import _core

ROOT = Path(__file__).resolve().parents[3]
SYSTEM_LIBRARIES = {"libc", "libdl", "libgcc_s", "libm", "libpthread", "libresolv", "librt", "libstdc++"}


def test_the_wheel_is_self_contained_and_runs_the_readme_example(bin_dir, tmp_path):
    packer = [sys.executable, ROOT / "tools/package/pack_wheel.py", sys.prefix, bin_dir.parent, tmp_path]
    wheel = subprocess.check_output(packer, text=True).strip()
    site = tmp_path / "site"
    options = ["--quiet", "--no-deps", "--no-index", "--no-compile", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, wheel], check=True)

    libraries = re.findall(r"(\S+)\.so\S* => (.*)", subprocess.getoutput(f"ldd {site}/eitd/_core.abi3.so"))
    assert {name for name, path in libraries if not path.startswith(str(site))} <= SYSTEM_LIBRARIES
    assert not any("torch" in name or str(ROOT) in path for name, path in libraries)
    assert {"py.typed", "_core.pyi"} <= set(os.listdir(site / "eitd"))

    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    # h5py loads a second HDF5.
    script = f"import h5py\n{example}\nprint(eitd.__file__, eitd.open_experiment(sys.argv[1]).images.load().shape)"
    command = [sys.executable, "-c", f"import sys\n{script}", ROOT / "tests/protocol/recording/version-1.h5"]
    output = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, text=True)
    assert float(re.search(r"truth: (\S+)", output)[1]) > 0.85
    assert re.search(rf"{site}/eitd/__init__.py \(\d+, 2, 32, 32\)", output)


def test_the_stubs_declare_every_name():
    def list_public_names(namespace):
        return {name for name in vars(namespace) if not name.startswith("_")}

    package = ROOT / "tools/python/eitd"
    stub = ast.parse((package / "_core.pyi").read_text())
    declared = {node.name: node for node in stub.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    assert set(declared) == list_public_names(_core)
    for name, node in declared.items():
        if isinstance(node, ast.ClassDef):
            methods = {each.name for each in node.body if isinstance(each, ast.FunctionDef)}
            assert methods - {"__init__"} == list_public_names(getattr(_core, name))
    assert set(re.findall(r"import (\w+) as \1", (package / "__init__.py").read_text())) == set(eitd.__all__)
    assert all(hasattr(eitd, name) for name in eitd.__all__)
