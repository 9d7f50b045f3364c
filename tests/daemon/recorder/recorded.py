"""Reads recordings with plain h5py, and compares them with what the stream carried. For tests and benchmarks."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from rig import Message, Rig


def use_quick_settings(rig: Rig, frame_rate: float = 20, **recording: float) -> None:
    """Starts an emulator, and subscribes to all."""
    rig.settings["source"].update(frequencies_hz=[10000, 50000], frame_rate=frame_rate)
    rig.settings["imaging"] = {"method": "linear", "baseline_frames": 3, "grid": 32}
    rig.settings["recording"] = recording
    rig.start_emulator("--scene", "spheroid", "--appear-at", "10")
    rig.subscribe()


def drain(rig: Rig) -> list[Message]:
    """What the stream still holds, once the daemon has ended."""
    heard = []
    while rig.socket.poll(50):
        heard.append(next(rig.messages()))
    return heard


def interrupted(file: Path) -> bool:
    """Whether it ends in a journal."""
    return file.read_bytes().endswith(b"eitdjrnl")


@dataclass
class Recorded:
    """The contents of all .h5 files under a folder."""

    frames: list[int] = field(default_factory=list)
    volts: dict[int, bytes] = field(default_factory=dict)
    pixels: dict[int, bytes] = field(default_factory=dict)
    trends: dict[int, dict[str, list[float]]] = field(default_factory=dict)
    fit_quality: dict[int, tuple[float, bool]] = field(default_factory=dict)
    events: list[tuple[str, str, int]] = field(default_factory=list)
    baselines: set[str] = field(default_factory=set)

    @staticmethod
    def under(folder: Path) -> Recorded:
        recorded = Recorded()
        for path in sorted(folder.rglob("*.h5")):
            with h5py.File(path) as file:
                recorded._add(file)
        assert recorded.frames == sorted(set(recorded.frames))
        return recorded

    def _add(self, file: Any) -> None:
        raw, events = file["raw"], file["events"]
        frames = raw["frame"][:].tolist()
        assert len(raw["time_ns"]) == len(raw["elapsed_s"]) == len(frames)
        self.frames += frames
        self.volts |= zip(frames, (volts.tobytes() for volts in raw["volts"][:]), strict=True)
        self.events += zip(events["kind"].asstr()[:], events["text"].asstr()[:], events["time_ns"][:], strict=True)
        self.baselines |= set(file["baselines/id"].asstr()[:])
        if images := file.get("images"):
            self.pixels |= zip(images["frame"][:], (pixels.tobytes() for pixels in images["pixels"][:]), strict=True)
        if trends := file.get("trends"):
            names = trends["region_names"].asstr()[:][trends["regions/region"][:]]
            values = trends["regions/value"][:].tolist()
            quality = zip(trends["misfit"][:], trends["reliable"][:].astype(bool), strict=True)
            self.fit_quality |= zip(trends["frame"][:], quality, strict=True)
            ends = trends["end_row"][:].astype(int)
            for frame, begin, end in zip(trends["frame"][:], np.r_[0, ends[:-1]], ends, strict=True):
                self.trends[frame] = dict(zip(names[begin:end], values[begin:end], strict=True))

    def lacks(self, heard: Iterable[Message]) -> list[Message]:
        """The frame sets, trends and events that are not here. Whatever is here must equal what was heard."""
        missing = []
        events = set(self.events)
        for message in heard:
            header = message.header
            found = True
            if message.topic == "raw" and (found := header["frame"] in self.volts):
                assert self.volts[header["frame"]] == message.payload
            elif message.topic == "trend" and (found := header["frame"] in self.trends):
                assert self.trends[header["frame"]] == {region["name"]: region["value"] for region in header["regions"]}
                assert self.fit_quality[header["frame"]] == (header["misfit"], header["reliable"])
            elif message.topic == "image" and header["frame"] in self.pixels:
                assert self.pixels[header["frame"]] == message.payload
            elif message.topic == "event":
                found = (header["kind"], header["text"], header["time_ns"]) in events
            if not found:
                missing.append(message)
        return missing
