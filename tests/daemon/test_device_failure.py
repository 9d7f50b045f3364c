"""The whole daemon on a plate, with an emulated GPU that fails in mid-run."""

from pathlib import Path

import h5py
import numpy as np


def get_imaged_counts(status):
    return np.array([well["counters"]["imaged"] for well in status["wells"]])


def test_a_gpu_error_raises_an_alarm_and_loses_no_frame_set(rig):
    rig.settings["imaging"] = {"device": "cuda", "baseline_frames": 5, "grid": 32}
    rig.settings["source"] |= {"frequencies_hz": [10000], "frame_rate": 10}
    rig.settings["wells"] = [{"name": f"A{index + 1}", "first_channel": 16 * index + 1} for index in range(3)]
    rig.start_emulator("--scene", "empty", "--ideal")
    rig.subscribe("status")
    fault_file = rig.folder / "gpu-fault"
    rig.bin_dir = rig.bin_dir.parent / "tests"
    rig.daemon = rig.start("eitd_with_failing_gpu", "--config", rig.config(), env={"GPU_FAULT_FILE": str(fault_file)})
    before = rig.status(lambda status: status["wells"] and get_imaged_counts(status).all())
    assert {well["device"] for well in before["wells"]} == {"cuda"}
    assert before["alarms"] == []

    fault_file.touch()
    failed = rig.status(lambda status: len(status["alarms"]) == 3)
    assert {alarm["name"] for alarm in failed["alarms"]} == {"device"}
    assert "injected by a test" in failed["alarms"][0]["text"]
    after = rig.status(lambda status: (get_imaged_counts(status) > get_imaged_counts(failed) + 3).all())
    assert {(well["device"], well["state"]) for well in after["wells"]} == {("cpu", "imaging")}
    assert rig.daemon.stop() == 0

    for well in after["wells"]:
        (path,) = Path(rig.settings["state_dir"]).glob(f"recordings/*/{well['well']}/*.h5")
        with h5py.File(path) as file:
            frames = file["raw/frame"][:]
        assert len(frames) >= well["counters"]["acquired"]
        assert (np.diff(frames) == 1).all()
