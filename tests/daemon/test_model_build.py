"""The daemon while it builds the model of a well that is not in the cache."""

import time

from rig import WELL_SENSOR, Json, Rig


def start_with_empty_cache(rig: Rig, *emulator_options: str) -> Json:
    """Returns the first status during the build that counts a frame set."""
    rig.settings["source"]["frame_rate"] = 100
    rig.settings["alarms"] = {"no_data_s": 1}
    # It simulates a disc, which it solves before the daemon has built the well.
    rig.start_emulator("--scene", "empty", *emulator_options)
    rig.settings["sensor"] = WELL_SENSOR
    rig.subscribe("status", "event", "image")
    rig.start_daemon(XDG_CACHE_HOME=str(rig.folder / "cache"))
    return rig.status(lambda header: header["state"] == "building-model" and header["counters"]["acquired"] > 0)


def test_recording_does_not_wait_and_the_baseline_is_of_the_first_frame_sets(rig: Rig) -> None:
    assert start_with_empty_cache(rig)["model_progress"] < 1
    assert "% built" in rig.done("status")
    messages = rig.until("image")
    events = [message.header for message in messages if message.topic == "event"]
    assert (
        "from 20 frame sets, up to frame 19." in next(event for event in events if event["kind"] == "baseline")["text"]
    )
    assert "No images" not in str(events)
    during_build = [m.header for m in messages if m.topic == "status" and m.header["state"] == "building-model"]
    assert during_build[-1]["recording"]["recorded"] > 0

    assert rig.daemon.stop() == 0
    status = rig.until("status", lambda header: header["state"] == "stopped")[-1].header
    assert status["model_progress"] == 1
    assert (status["counters"]["dropped"], status["counters"]["pending"]) == (0, 0)
    assert status["recording"]["recorded"] == status["counters"]["acquired"]


def test_the_baseline_is_of_the_first_frame_sets_if_more_arrive_than_the_ring_holds(rig: Rig) -> None:
    start_with_empty_cache(rig, "--unpaced")
    rig.until("status", lambda header: header["model_progress"] < 1 and header["counters"]["acquired"] > 1024)
    assert "up to frame 19." in rig.event("baseline")["text"]


def test_a_stop_interrupts_the_build(rig: Rig) -> None:
    start_with_empty_cache(rig)
    signalled = time.monotonic()
    assert rig.daemon.stop() == 0
    assert time.monotonic() - signalled < 5
    status = rig.until("status", lambda header: header["state"] == "stopped")[-1].header
    assert status["model_progress"] < 1
    assert status["counters"]["pending"] == 0
