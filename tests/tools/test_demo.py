"""The demo's script, with stand-ins for its programs."""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rig import PATIENCE_S

DEMO = Path(__file__).resolve().parents[2] / "tools/demo.sh"


def test_a_signal_to_the_whole_group_ends_every_program(tmp_path: Path) -> None:
    for name in ("eitd", "eitlab", "eitctl"):
        script = f'echo $$ >>"{tmp_path}/$PPID"; echo Listening at, Measuring, {name}; exec sleep 100'
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    def interrupt(_: int) -> None:
        demo = subprocess.Popen([DEMO, tmp_path], stdout=subprocess.PIPE, start_new_session=True)
        assert any(b"eitctl" in line for line in demo.stdout)
        time.sleep(0.02)
        emulator, daemon, _view = (tmp_path / str(demo.pid)).read_text().split()
        os.killpg(demo.pid, signal.SIGTERM)
        demo.communicate(timeout=PATIENCE_S)
        assert demo.returncode == 0
        assert not any(Path("/proc", program).exists() for program in (emulator, daemon))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(interrupt, range(100)))
