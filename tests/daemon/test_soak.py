from rig import Rig
from soak import soak


def test_every_frame_set_of_a_short_soak_is_accounted_for(rig: Rig) -> None:
    counters = soak(rig, 8000, outages=2).last["counters"]
    assert min(counters[name] for name in ("damaged", "holdups", "bad_bytes", "imaged")) > 0
    assert counters["connections"] > 1
