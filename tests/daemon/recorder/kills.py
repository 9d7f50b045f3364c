"""Kills a daemon at random moments, and finds what its recordings then lack."""

import random
import shutil
import signal
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from recorded import Recorded, drain, interrupted
from rig import Message, Rig


@dataclass
class Kill:
    time_ns: int
    heard: list[Message]
    missing: list[Message] = field(default_factory=list)
    copy: Recorded | None = None  # Of a file that was caught in mid-commit, repaired elsewhere by eitlab.

    def lost_s(self) -> float:
        """How long before the kill the oldest missing message was published."""
        return max((self.time_ns - message.header["published_ns"] for message in self.missing), default=0) / 1e9


def await_commit(folder: Path) -> None:
    """Returns as a file changes, or after a second."""
    newest = max(folder.rglob("*.h5"), default=folder)
    before = newest.stat().st_size, newest.parent.stat().st_mtime_ns
    deadline = time.monotonic() + 1
    while (newest.stat().st_size, newest.parent.stat().st_mtime_ns) == before and time.monotonic() < deadline:
        time.sleep(0.0002)


def kill_once(rig: Rig, generator: random.Random, number: int) -> Kill:
    """A quarter of the kills come at any time from the start on, a quarter during a stop, and half in a commit."""
    state = Path(rig.settings["state_dir"])
    daemon = rig.start_daemon()
    heard = rig.until("raw") if number % 4 else []
    time.sleep(generator.uniform(0, 2))
    if number % 4 == 1:
        daemon.process.terminate()
    if number % 4:
        await_commit(state)
        time.sleep(generator.uniform(0, 0.002))
    time_ns = time.time_ns()
    daemon.stop(signal.SIGKILL)
    kill = Kill(time_ns, heard + drain(rig))
    newest = max(state.rglob("*.h5"), default=None)
    if newest and interrupted(newest):
        elsewhere = rig.folder / f"copy-{number}"
        elsewhere.mkdir()
        subprocess.check_output([rig.bin_dir / "eitlab", "repair", shutil.copy(newest, elsewhere)])
        kill.copy = Recorded.under(elsewhere)
    return kill


def kill_repeatedly(rig: Rig, count: int, seed: int) -> list[Kill]:
    """Checks that each run's recording is the start of what it published, with no hole, and has the one baseline."""
    generator = random.Random(seed)
    kills = [kill_once(rig, generator, number) for number in range(1, count + 1)]
    rig.start_daemon()
    rig.status(lambda status: status["recording"]["recorded"] > 0)
    rig.daemon.stop()
    recorded = Recorded.under(Path(rig.settings["state_dir"]))
    assert len(recorded.baselines) == 1
    for kill in kills:
        kill.missing = recorded.lacks(kill.heard)
        for topic in ("raw", "trend"):
            heard, missing = ([m for m in messages if m.topic == topic] for messages in (kill.heard, kill.missing))
            assert heard[len(heard) - len(missing) :] == missing
        assert kill.copy is None or kill.copy.volts.items() <= recorded.volts.items()
    return kills
