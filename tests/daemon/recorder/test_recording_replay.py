"""A recording describes itself, can be read while it grows, and replays."""

import json
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from recorded import Recorded, drain, use_quick_settings
from rig import Rig


def test_a_recording_replays_offline_and_through_the_daemon(rig: Rig) -> None:
    use_quick_settings(rig, image_interval_s=0)
    rig.start_daemon()
    heard = rig.until("image")
    assert rig.control("mark", "10 µM drug added").returncode == 0
    heard += rig.until("status", lambda status: status["recording"]["recorded"] > 20)
    live = Path(heard[-1].header["recording"]["file"])
    with pytest.raises(OSError, match="lock"):
        h5py.File(live, "r+")

    output = rig.folder / "out.h5"
    subprocess.check_call(
        [rig.bin_dir / "eitlab", "reconstruct", live.parent, "--config", rig.config(), "--output", output]
    )
    with h5py.File(output) as file:
        again = dict(zip(file["frame"][:], file["images"][:], strict=True))
    published = [message for message in heard if message.topic == "image" and message.header["frame"] in again]
    assert published[-1].array.min() < -0.05
    for message in published:
        assert np.allclose(message.array, again[message.header["frame"]], atol=1e-4)

    assert rig.daemon.stop() == 0
    heard += drain(rig)
    recorded = Recorded.under(live.parent)
    assert not recorded.lacks(heard)
    assert recorded.pixels.keys() == recorded.trends.keys()
    assert ("mark", "10 µM drug added") in [event[:2] for event in recorded.events]
    with h5py.File(live) as file:
        assert json.loads(file.attrs["settings"]) == rig.settings
        assert file.attrs["instrument"] == next(m for m in heard[::-1] if m.topic == "status").header["instrument"]
        assert file["sensor"].attrs["diameter_mm"] == 15
        assert list(file["raw/frequencies_hz"]) == [10000, 50000]
        assert list(file["raw/table"][18]) == [2, 3, 3, 0]
        assert file["raw/volts"].attrs["units"] == "V"

    rig.emulator.stop()
    rig.settings["state_dir"] = str(rig.folder / "second")
    rig.start_emulator("--replay", live, own_sensor=True)
    rig.start_daemon()
    for message in rig.until("raw", lambda header: header["frame"] >= 15):
        assert message.topic != "raw" or message.payload in recorded.volts.values()
