"""Prints the figures of docs/performance.md: what kills lose, and what recording costs."""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "daemon" / "recorder")]

from kills import kill_repeatedly  # noqa: E402
from recorded import use_quick_settings  # noqa: E402
from rig import Rig  # noqa: E402


def kills(rig: Rig, count: int) -> None:
    use_quick_settings(rig, rotate_s=1)
    done = kill_repeatedly(rig, count, seed=2)
    lost_s = [kill.lost_s() for kill in done]
    frames = sum(message.topic == "raw" for kill in done for message in kill.heard)
    files = len(list(Path(rig.settings["state_dir"]).rglob("*.h5")))
    print(f"{count} kills, {frames} frame sets, {files} files; {sum(bool(kill.copy) for kill in done)} needed repair.")
    print(f"Missing before a kill: median {statistics.median(lost_s):.2f} s, worst {max(lost_s):.2f} s. Nothing else.")
    if max(lost_s) > 1:
        sys.exit("More than a second was lost.")


def recorder_cpu_s(rig: Rig) -> float:
    for task in Path(f"/proc/{rig.daemon.process.pid}/task").iterdir():
        if (task / "comm").read_text() == "recorder disk\n":
            return int((task / "schedstat").read_text().split()[0]) / 1e9
    raise RuntimeError("The recorder's thread is not there.")


def cost(rig: Rig, seconds: float, **source: object) -> None:
    rig.settings["source"].update(source)
    rig.settings["imaging"]["method"] = "linear"
    rig.start_emulator("--scene", "spheroid", "--appear-at", "50")
    rig.subscribe("status")
    rig.start_daemon()
    file = Path(
        rig.status(lambda status: status["counters"]["imaged"] and status["recording"]["file"])["recording"]["file"]
    )
    time.sleep(3)

    def read() -> tuple[float, ...]:
        return time.monotonic(), recorder_cpu_s(rig), file.stat().st_size / 1e6, rig.daemon.rss_mb()

    before = read()
    time.sleep(seconds)
    span_s, cpu_s, disk_mb, memory_mb = (b - a for a, b in zip(before, read(), strict=True))
    disk = rig.status(lambda _: True)["recording"]
    print(
        f"{source}: {cpu_s / span_s:.3%} of a core; {disk_mb / span_s * 86.4:.3f} GB a day "
        f"(status implies {disk['free_bytes'] / disk['lasts_s'] * 86400 / 1e9:.3f}); memory {memory_mb:+.1f} MB."
    )


def main() -> None:
    cases = ["kills", "fast", "default", "time-lapse"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("cases", nargs="*", choices=cases, help="by default all, which takes about 12 minutes")
    parser.add_argument("--kills", type=int, default=200)
    options = parser.parse_args()
    for case in options.cases or cases:
        with tempfile.TemporaryDirectory() as scratch, Rig(options.build.resolve() / "bin", Path(scratch)) as rig:
            os.environ["XDG_CACHE_HOME"] = scratch
            if case == "kills":
                kills(rig, options.kills)
            elif case == "time-lapse":
                cost(rig, 300, time_lapse={"interval_s": 60})
            else:
                cost(rig, 40, frame_rate=100 if case == "fast" else 20)


if __name__ == "__main__":
    main()
