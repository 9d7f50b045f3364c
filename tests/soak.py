"""Sends the daemon thousands of frame sets a second, with faults, restless clients and a stalled one."""

import signal
import time
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

import h5py
import numpy as np
import zmq
from rig import Json, Program, Rig

PARTS = ("damaged", "dropped", "skipped", "unusable", "baseline", "imaged")
MIN_SAMPLE_COUNT = 9
# Between two thirds of a run. Leaking each frame set of the shortest soak would add 10 MB.
MAX_GROWTH = {"rss_mb": 6, "descriptors": 1, "threads": 0}


@dataclass(frozen=True)
class Sample:
    acquired: int
    rss_mb: float
    descriptors: int
    threads: int


@dataclass(frozen=True)
class Soak:
    samples: list[Sample]  # About one a second.
    last: Json  # The status on exit.
    stored: int  # Frame sets in the files.
    stop_s: float


def throttle(emulator: Program, done: Event) -> None:
    """Lets it run for an eighth of the time, or it would outrun the disk."""
    while not done.wait(0.005):
        emulator.process.send_signal(signal.SIGSTOP)
        time.sleep(0.035)
        emulator.process.send_signal(signal.SIGCONT)


def measure_growth(samples: list[Sample], name: str) -> float:
    """The minimum of the last third less that of the middle third, so that a transient backlog does not count."""
    values = [getattr(sample, name) for sample in samples]
    third = len(values) // 3
    return float(min(values[-third:]) - min(values[third:-third]))


def soak(rig: Rig, frame_sets: int, outages: int) -> Soak:
    """Each kind of outage comes about `outages` times. Raises an error if a frame set is lost or a resource leaks."""
    rig.settings["source"] |= {"frequencies_hz": [10000, 50000], "frame_rate": 100}
    rig.settings["recording"] = {"rotate_mb": 100}
    rig.settings["alarms"] = {"command": "true", "no_data_s": 1}
    glitches = [f"{kind}:~{gap}" for kind, gap in (("lose", 500), ("double", 700), ("flip", 900), ("holdup", 1100))]
    glitches += [f"{kind}:~{frame_sets // outages}:0.2" for kind in ("unplug", "reboot", "forget")]
    options = [word for glitch in glitches for word in ("--glitch", glitch)]
    rig.start_emulator("--unpaced", "--channels", "16", "--scene", "spheroid", *options)
    rig.subscribe("status")
    stalled = rig.enter_context(zmq.Context.instance().socket(zmq.SUB))
    stalled.setsockopt(zmq.LINGER, 0)
    stalled.setsockopt(zmq.RCVHWM, 1)
    stalled.subscribe("")
    stalled.connect(rig.settings["publish"]["endpoint"])
    process = Path(f"/proc/{rig.start_daemon().process.pid}")

    rig.status(lambda status: status["counters"]["acquired"] > 0)
    done = Event()
    throttling = Thread(target=throttle, args=(rig.emulator, done))
    throttling.start()
    rig.callback(throttling.join)
    rig.callback(done.set)

    samples: list[Sample] = []
    while len(samples) < MIN_SAMPLE_COUNT or samples[-1].acquired < frame_sets:
        acquired = rig.status(lambda _: True)["counters"]["acquired"]
        descriptors, threads = (len(list((process / name).iterdir())) for name in ("fd", "task"))
        samples.append(Sample(acquired, rig.daemon.rss_mb(), descriptors, threads))
        rig.control("mark", f"after {acquired}")

    began = time.monotonic()
    status = rig.daemon.stop()
    stop_s = time.monotonic() - began
    last = rig.until("status", lambda header: header["state"] == "stopped")[-1].header
    files = sorted(Path(last["experiment"]["folder"]).glob("*.h5"))
    frames = np.concatenate([h5py.File(file)["raw/frame"][:] for file in files]).astype(int)
    counters, disk = last["counters"], last["recording"]
    checks = {
        "the exit status": status == 0,
        "the counters": counters["acquired"] == sum(counters[part] for part in PARTS),
        "the recorder's counters": counters["acquired"] - counters["damaged"] == disk["recorded"] + disk["unrecorded"],
        "the files": len(frames) == disk["recorded"] and bool(np.all(np.diff(frames) > 0)),
    } | {f"the growth of {name}": measure_growth(samples, name) <= limit for name, limit in MAX_GROWTH.items()}
    if failed := [name for name, holds in checks.items() if not holds]:
        raise RuntimeError(f"Wrong: {failed}. {len(frames)} stored; {samples}; {last}\n{rig.daemon.log()[-3000:]}")
    return Soak(samples, last, len(frames), stop_s)
