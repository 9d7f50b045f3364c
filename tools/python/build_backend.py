"""The PEP 517 back end. `./run wheel` installs its own compiler and libraries, which PyPI does not have."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path


class UnsupportedOperation(Exception):
    pass


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    # An installer's build isolation must not reach the build environment's Python.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with tempfile.TemporaryDirectory() as output_directory:
        subprocess.run(["./run", "wheel", output_directory], env=variables, check=True)
        [wheel] = Path(output_directory).glob("*.whl")
        shutil.copy(wheel, wheel_directory)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("eitd has no source distribution. Install it from its git repository, or build a wheel.")
