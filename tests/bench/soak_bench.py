"""A soak with faults; a million frame sets need 5 GB of temporary files. Usage: soak_bench.py BUILD_DIR [FRAME_SETS]"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from rig import Rig
from soak import soak


def main() -> None:
    frame_sets = int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000
    with tempfile.TemporaryDirectory() as folder, Rig(Path(sys.argv[1]).resolve() / "bin", Path(folder)) as rig:
        result = soak(rig, frame_sets, outages=10)
    print("| Up to frame set | Most memory, MB | Descriptors | Threads |\n|---|---|---|---|")
    for fifth in range(1, 6):
        part = [s for s in result.samples if (fifth - 1) * frame_sets <= 5 * s.acquired < fifth * frame_sets]
        most = (max(getattr(sample, name) for sample in part) for name in ("rss_mb", "descriptors", "threads"))
        print(f"| {fifth * frame_sets // 5:,} | {' | '.join(f'{value:.0f}' for value in most)} |")
    print(f"\n{result.last['counters']}\n{result.stored:,} stored, {result.last['recording']['unrecorded']} not.")
    print(f"It ran for {result.last['uptime_s']:.0f} s, and stopped {result.stop_s:.2f} s after SIGTERM.")


if __name__ == "__main__":
    main()
