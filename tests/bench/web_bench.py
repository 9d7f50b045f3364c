"""Measures the page: a million points of history, and ten open pages beside a stalled client."""

import argparse
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from rig import Rig
from web_rig import Site, chromium, eventually, give_a_past, serve

POINTS = 1_000_000

# Milliseconds from asking for a span until its curves are drawn, and the drawing's part of that.
TIME_A_ZOOM = """
    const [{ TimeChart }, { set }] = await Promise.all([import("/time_chart.js"), import("/state.js")]);
    const { show } = TimeChart.prototype, start = performance.now();
    return new Promise((resolve) => {
        TimeChart.prototype.show = function (lines) {
            const fetched = performance.now();
            TimeChart.prototype.show = show;
            this.show(lines);
            queueMicrotask(() => queueMicrotask(() => resolve([start, fetched].map((at) => performance.now() - at))));
        };
        set({ zoom: arguments[0] });
    });
"""


@contextmanager
def imaging(bin_dir: Path, rate: float) -> Iterator[tuple[Rig, Site]]:
    with tempfile.TemporaryDirectory() as folder, Rig(bin_dir, Path(folder)) as rig:
        rig.settings["source"]["frame_rate"] = rate
        rig.start_emulator("--scene", "spheroid", "--appear-at", "50")
        site = serve(rig)
        site.wait_for_images()
        yield rig, site


def million(bin_dir: Path) -> None:
    print("| Points in the span | Reply, ms | Zoom until drawn, ms | Of which drawing, ms |\n|---|---|---|---|")
    with imaging(bin_dir, 20) as (rig, _):
        rig.daemon.stop()
        elapsed_s = np.arange(1.0, POINTS + 1)
        noise = np.random.default_rng(1).normal(0, 0.1, (2, POINTS))
        give_a_past(rig, elapsed_s, {"a": noise[0] + elapsed_s / 2e5, "b": noise[1] + np.sin(elapsed_s / 4e5)})
        site = serve(rig)
        eventually(lambda: site.ask("trends")["last_s"])
        with chromium(rig.folder) as browser:
            browser.get(site.url)
            eventually(lambda: browser.find_elements("css selector", "#legend label"))
            for count in (POINTS, 10_000, 500):
                replies, zooms = [], []
                for shift in range(9):
                    from_s = (POINTS - count) // 2 + shift
                    keys = {"command": "trends", "from_s": from_s, "to_s": from_s + count, "frequency_hz": 10000}
                    start = time.perf_counter()
                    site.fetch("/api", keys)
                    replies.append(1000 * (time.perf_counter() - start))
                    zooms.append(browser.execute_script(TIME_A_ZOOM, [from_s, from_s + count]))
                whole, drawing = np.median(zooms, axis=0)
                print(f"| {count:,} | {np.median(replies):.1f} | {whole:.0f} | {drawing:.1f} |")
        size = sum(file.stat().st_size for file in rig.folder.glob("state/recordings/*/history/*"))
        print(f"\nThe history takes {size / POINTS:.0f} bytes an image set.\n")


def web_cpu_s(rig: Rig) -> float:
    """Of the server's living threads, which are those at its niceness."""
    total_ns = 0
    for task in Path(f"/proc/{rig.daemon.process.pid}/task").iterdir():
        if (task / "stat").read_text().rpartition(")")[2].split()[16] == "5":
            total_ns += int((task / "schedstat").read_text().split()[0])
    return total_ns / 1e9


def crowd(bin_dir: Path, seconds: float) -> None:
    print("| Pages | Acquired a second | Imaged a second | Latency p99, ms | Server's CPU |\n|---|---|---|---|---|")
    with imaging(bin_dir, 100) as (rig, site), chromium(rig.folder) as browser:
        opened = 0
        for pages in (0, 1, 10):
            for _ in range(pages - opened):
                browser.switch_to.new_window("window")
                browser.get(site.url)
            opened = pages
            time.sleep(2)
            with socket.create_connection(("127.0.0.1", site.port)) as stalled:
                if pages == 10:
                    stalled.sendall(b"GET /uPlot.esm.js HTTP/1.1\r\nHost: localhost\r\n\r\n" * 200)
                    time.sleep(0.5)
                first, cpu_s = site.ask("status"), web_cpu_s(rig)
                time.sleep(seconds)
                cpu_s, last = web_cpu_s(rig) - cpu_s, site.ask("status")
            span_s = last["uptime_s"] - first["uptime_s"]
            acquired, imaged = (
                (last["counters"][key] - first["counters"][key]) / span_s for key in ("acquired", "imaged")
            )
            print(
                f"| {pages} | {acquired:.1f} | {imaged:.1f} | {last['latency_ms']['p99']:.1f} | {cpu_s / span_s:.1%} |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--seconds", type=float, default=7, help="for each number of pages")
    options = parser.parse_args()
    million(options.build / "bin")
    crowd(options.build / "bin", options.seconds)


if __name__ == "__main__":
    main()
