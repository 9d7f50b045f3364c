"""Elapsed time, marks and outages, on an injected clock that moves only when a test moves it."""

import signal
from datetime import UTC, datetime

import pytest
from rig import Json, Rig

START_UNIX_S = 1_800_000_000


class InjectedClock:
    """See clock_shim.c."""

    def __init__(self, rig: Rig) -> None:
        self.link = rig.folder / "clock"
        shim = rig.bin_dir.resolve().parent / "tests" / "libclock_shim.so"
        self.environment = {"LD_PRELOAD": str(shim), "INJECTED_CLOCK": str(self.link)}
        self.unix_s, self.boot_s = START_UNIX_S, 5000
        self.advance(0)

    def advance(self, seconds: int, wall_clock_step_s: int = 0) -> None:
        self.unix_s += seconds + wall_clock_step_s
        self.boot_s += seconds
        staged_link = self.link.with_suffix(".new")
        staged_link.symlink_to(f"{self.unix_s} {self.boot_s}")
        staged_link.replace(self.link)


@pytest.fixture
def clock(rig: Rig) -> InjectedClock:
    """That of a daemon which is imaging."""
    rig.settings["imaging"] = {"method": "linear", "baseline_frames": 5, "grid": 32}
    injected = InjectedClock(rig)
    rig.start_emulator("--scene", "empty")
    rig.subscribe()
    rig.start_daemon(**injected.environment)
    rig.until("image")
    return injected


def wait_for_image_after(rig: Rig, elapsed_s: float) -> Json:
    """Not the first such image, which may have been timed while the clock moved."""
    rig.until("image", lambda header: header["elapsed_s"] > elapsed_s)
    return rig.until("image")[-1].header


def get_start_unix_s(header: Json) -> float:
    return header["acquired_ns"] / 1e9 - header["elapsed_s"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_elapsed_time_includes_the_time_that_the_daemon_was_down(rig: Rig, clock: InjectedClock, number: int) -> None:
    rig.daemon.stop(number)
    clock.advance(3600)
    rig.start_daemon(**clock.environment)
    assert rig.until("status", lambda header: header["elapsed_s"] > 1800)[-1].header["elapsed_s"] == 3600
    assert get_start_unix_s(wait_for_image_after(rig, 1800)) == pytest.approx(START_UNIX_S, abs=1e-3)


def test_a_step_of_the_wall_clock_leaves_elapsed_time_alone(rig: Rig, clock: InjectedClock) -> None:
    clock.advance(100, wall_clock_step_s=-86400)
    assert get_start_unix_s(wait_for_image_after(rig, 50)) == pytest.approx(START_UNIX_S - 86400, abs=1e-3)


def test_start_resets_elapsed_time_although_the_empty_well_s_baseline_is_old(rig: Rig, clock: InjectedClock) -> None:
    clock.advance(1800)
    assert "old" in rig.refused("baseline")
    rig.done("start", "after warming up", "--wait", "0s")
    assert rig.event("started")["elapsed_s"] == 0
    clock.advance(10)
    status = rig.until("status", lambda header: header["elapsed_s"] == 10)[-1].header
    assert status["experiment"]["started_ns"] == (START_UNIX_S + 1800) * 10**9


def test_a_mark_is_backdated_exactly(rig: Rig, clock: InjectedClock) -> None:
    clock.advance(600)
    for option, value in (("--ago", "5min"), ("--at", datetime.fromtimestamp(START_UNIX_S + 300, UTC).isoformat())):
        rig.done("mark", f"fed {option}", option, value)  # An identical mark would count as a retry.
        mark = rig.event("mark")
        assert (mark["elapsed_s"], mark["time_ns"] / 1e9) == pytest.approx((300, START_UNIX_S + 300), abs=1e-3)


def test_a_stall_is_an_outage_event_and_a_pause_is_not(rig: Rig, clock: InjectedClock) -> None:
    clock.advance(2)
    outage = rig.event("outage")
    assert "for 2" in outage["text"]
    assert 0 < outage["elapsed_s"] < 2

    rig.done("pause")
    clock.advance(1000)
    rig.done("resume")
    heard = rig.until("image", lambda header: header["elapsed_s"] > 500)
    assert [m.header["kind"] for m in heard if m.topic == "event"] == ["paused", "resumed"]
