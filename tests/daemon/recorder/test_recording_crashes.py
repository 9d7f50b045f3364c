"""What the daemon's recordings and state keep through kills, power cuts and failing disks."""

import errno
import fcntl
import json
import os
import shutil
import subprocess
from pathlib import Path

import h5py
import pytest
from kills import kill_repeatedly
from power_cut import Disk, by_chance, read_trace
from recorded import Recorded, drain, interrupted, use_quick_settings
from rig import Message, Rig

# With 1, the power fails before every single write.
CUT_EVERY = int(os.environ.get("EITD_CUT_EVERY", "30"))


@pytest.fixture
def disk(rig: Rig) -> Disk:
    use_quick_settings(rig, rotate_s=1, image_interval_s=0.5)
    return Disk(Path(rig.settings["state_dir"]), rig.bin_dir.parent)


def repair(rig: Rig, *paths: Path, **variables: str) -> str:
    return subprocess.check_output([rig.bin_dir / "eitlab", "repair", *paths], text=True, env=os.environ | variables)


def promised(heard: list[Message], time_ns: int) -> int:
    """The frame sets that the daemon had by then said were on the disk."""
    statuses = [m.header for m in heard if m.topic == "status" and m.header["published_ns"] <= time_ns]
    return int(statuses[-1]["recording"]["recorded"]) if statuses else 0


def record_until(rig: Rig, frames: int) -> list[Message]:
    return rig.until("status", lambda status: status["recording"]["recorded"] >= frames)


def check_state(folder: Path) -> str:
    """Each state file is whole, and the baseline that the state names is there. Returns its id, if any."""
    files = {file.name: json.loads(file.read_text()) for file in folder.rglob("*.json")}
    baseline = str(files.get("state.json", {}).get("baseline", ""))
    assert not baseline or files[f"baseline-{baseline}.json"]["volts"]
    return baseline


def test_kills_lose_only_the_end_of_each_run(rig: Rig) -> None:
    use_quick_settings(rig, rotate_s=1)
    for kill in kill_repeatedly(rig, count=3, seed=1):
        missing = {message.header["frame"] for message in kill.missing if message.topic == "raw"}
        kept = {message.header["frame"] for message in kill.heard if message.topic == "raw"} - missing
        assert not missing or len(kept) >= promised(kill.heard, kill.time_ns) - unheard(kill.heard)


def unheard(heard: list[Message]) -> int:
    """The frame sets that were published before the subscriber had connected."""
    return int(next(message.header["seq"] for message in heard if message.topic == "raw"))


def test_a_power_cut_anywhere_keeps_all_that_was_synced(rig: Rig, disk: Disk) -> None:
    rig.start_daemon(**disk.environment())
    heard = record_until(rig, 45)
    assert rig.daemon.stop() == 0
    heard += drain(rig)

    # Just before each sync the most is at stake.
    cuts = []
    for number, entry in enumerate(read_trace(disk.trace)):
        if entry.operation == "sync" or number % CUT_EVERY == 0:
            least = disk.leave(rig.folder / f"cuts/{number}-none", lambda: False)
            cuts.append((entry.time_ns, least, disk.leave(rig.folder / f"cuts/{number}-some", by_chance(number))))
        disk.apply(entry)
    end = disk.leave(rig.folder / "cuts/end", lambda: False)
    assert ": repaired" in repair(rig, *(rig.folder / "cuts").iterdir())

    whole = Recorded.under(disk.root)
    assert not whole.lacks(heard)
    assert Recorded.under(end) == whole
    safe, baseline = 0, ""
    for time_ns, least, some in cuts:
        safe = max(safe, promised(heard, time_ns))
        for folder in (least, some):
            left = Recorded.under(folder)
            assert len(left.frames) >= safe, folder
            assert left.frames == whole.frames[: len(left.frames)]
            assert left.events == whole.events[: len(left.events)]
            left.lacks(heard)
            named = check_state(folder)
            assert named == baseline or not baseline
            if folder == least:
                safe, baseline = len(left.frames), named
    print(f"{2 * len(cuts)} power cuts")

    rig.settings["state_dir"] = str(cuts[-4][2])
    rig.start_daemon()
    assert rig.until("image")[-1].header["baseline"] == baseline


def crashed_file(rig: Rig, disk: Disk) -> Path:
    """Records a while, and leaves a file as a kill does that comes halfway through the patches of a commit."""
    rig.settings["recording"] = {}
    rig.start_daemon(**disk.environment())
    record_until(rig, 25)
    rig.daemon.stop()
    entries = list(read_trace(disk.trace))
    journal = max(k for k, entry in enumerate(entries) if entry.data.endswith(b"eitdjrnl"))
    patches = [k for k in range(journal, len(entries)) if entries[k].inode == entries[journal].inode]
    for entry in entries[: patches[len(patches) // 2]]:
        disk.apply(entry)
    (file,) = disk.leave(rig.folder / "crashed", lambda: True).rglob("*.h5")
    assert interrupted(file)
    return file


def test_a_crashed_file_is_repaired_by_whoever_may_and_read_by_anyone(rig: Rig, disk: Disk) -> None:
    file = crashed_file(rig, disk)
    whole, crashed = Recorded.under(disk.root), file.read_bytes()
    alone = Disk(rig.folder / "alone", rig.bin_dir.parent).root
    copy = Path(shutil.copy(file, alone / "copy.h5"))
    output = rig.folder / "out.h5"
    reconstruct: list[str | Path] = [rig.bin_dir / "eitlab", "reconstruct", copy, "--config", rig.config()]
    reconstruct += ["--output", output]

    def frames_imaged(**variables: str) -> list[int]:
        subprocess.run(reconstruct, check=True, env=os.environ | variables)
        with h5py.File(output) as images:
            return list(images["frame"])

    with copy.open() as held:
        fcntl.flock(held, fcntl.LOCK_SH)
        assert "in use" in repair(rig, copy)
        assert frames_imaged() == whole.frames
    assert copy.read_bytes() == crashed

    read_only = Disk(alone, rig.bin_dir.parent)
    read_only.fail("syncs", errno.EROFS)
    assert frames_imaged(**read_only.environment()) == whole.frames
    assert copy.read_bytes() == crashed
    read_only.heal()

    # The power fails in the repair too.
    repairing = Disk(alone, rig.bin_dir.parent)
    frames_imaged(**repairing.environment())
    assert Recorded.under(alone) == whole
    for number, entry in enumerate(read_trace(repairing.trace)):
        repairing.apply(entry)
        repairing.leave(rig.folder / f"cuts/{number}", by_chance(number))
    repair(rig, rig.folder / "cuts")
    assert {cut.read_bytes() for cut in (rig.folder / "cuts").rglob("*.h5")} == {copy.read_bytes()}

    rig.settings["state_dir"] = str(rig.folder / "crashed")
    rig.start_daemon().wait_for("Repaired")
    assert file.read_bytes() == copy.read_bytes()


def test_a_failing_disk_stops_no_image_and_loses_nothing(rig: Rig, disk: Disk) -> None:
    rig.start_daemon(**disk.environment())
    heard = record_until(rig, 1)

    def endure(said: str, calls: str, error: int, percent: int = 100) -> None:
        disk.fail(calls, error, percent)
        heard.extend(rig.until("status", lambda status: said in status["recording"]["problem"] and status["alarms"]))
        heard.extend(rig.until("image"))
        disk.heal()

    endure("full", "writes", errno.ENOSPC)
    endure("Input/output error", "syncs", errno.EIO, 50)
    heard += rig.until("status", lambda status: not status["recording"]["problem"])
    endure("does not answer", "syncs", 0)
    heard += rig.until("status", lambda status: status["recording"]["lasts_s"] > 0)
    assert rig.daemon.stop() == 0
    heard += drain(rig)
    assert not Recorded.under(disk.root).lacks(heard)

    for entry in read_trace(disk.trace):
        disk.apply(entry)
    cut = disk.leave(rig.folder / "cut", lambda: False)
    repair(rig, cut)
    assert not Recorded.under(cut).lacks(heard)
    assert check_state(cut)


def test_frame_sets_flow_while_start_waits_for_the_disk(rig: Rig, disk: Disk) -> None:
    rig.start_daemon(**disk.environment())
    rig.until("image")
    disk.fail("lookups", 0)
    rig.callback(disk.heal)
    client = rig.start("eitctl", "--config", rig.config(), "start", "slow-lookup", "--keep-baseline")
    rig.daemon.wait_for("disk_shim: slow lookup")
    acquired_count = rig.status(lambda _: True)["counters"]["acquired"]
    status = rig.status(lambda header: header["counters"]["acquired"] > acquired_count + 5)
    assert status["experiment"]["name"] == ""
    disk.heal()
    client.wait_for("Started slow-lookup")


def test_frame_numbers_do_not_repeat_after_a_full_disk(rig: Rig, disk: Disk) -> None:
    rig.settings["source"] |= {"frequencies_hz": [10000], "frame_rate": 100}
    rig.start_daemon(**disk.environment())
    first = rig.until("image")[-1].header
    disk.fail("writes", errno.ENOSPC)
    state_file = disk.root / "state.json"
    heard = rig.until("raw", lambda header: header["frame"] > json.loads(state_file.read_text())["next_frame"] + 20)
    rig.daemon.stop()
    disk.heal()
    rig.start_daemon()
    heard += rig.until("raw", lambda header: header["run"] != first["run"])
    frames = [message.header["frame"] for message in heard if message.topic == "raw"]
    assert frames[-1] > frames[-2]
