"""Times each export of a simulated week at one frame set a minute. Usage: export_bench.py BUILD_DIR [DAYS]"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    minutes = 1440 * (int(sys.argv[2]) if len(sys.argv) > 2 else 7)
    outputs = [["--trends", "t.csv"], ["--report", "r.html"], ["--tiff", "s.tif"], ["--png", "frames"]]
    with tempfile.TemporaryDirectory() as folder:
        course = [str(minutes), str(minutes // 2), "0.25", "dose"]
        subprocess.run([build / "tests" / "make_experiment", "week", "spheroid", *course], cwd=folder, check=True)
        print("| Export | s | Peak MB |\n|---|---|---|")
        for options in [*outputs, ["--trends", "t.csv", "--regions", "latest"]]:
            began = time.monotonic()
            command: list[str | Path] = [build / "bin" / "eitlab", "export", "week", *options]
            _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL).pid, 0)
            if status != 0:
                sys.exit(f"{options} failed")
            print(f"| `{' '.join(options)}` | {time.monotonic() - began:.1f} | {usage.ru_maxrss / 1000:.0f} |")


if __name__ == "__main__":
    main()
