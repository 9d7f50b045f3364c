"""eitctl's commands, against a running daemon."""

import re

from rig import Rig


def test_an_experiment_from_start_to_finish(rig: Rig) -> None:
    rig.subscribe("event", "status")
    rig.settings["imaging"] |= {"method": "linear", "grid": 32}
    rig.start_emulator("--scene", "empty", "--drift", "0.5")
    rig.start_daemon().wait_for("Took the baseline")
    assert re.search(r"Took the baseline.*\nWarning: .* a minute", rig.done("baseline", "--force"))

    rig.done("mark", 'dose "A", 5 µM', "--ago", "1s")
    mark = rig.event("mark")
    assert mark["text"] == 'dose "A", 5 µM'
    assert mark["published_ns"] - mark["time_ns"] >= 1e9
    assert "no duration" in rig.refused("mark", "fed", "--ago", "10")
    assert "future" in rig.refused("mark", "fed", "--at", "2099-01-01 00:00")
    assert "Shorten" in rig.refused("mark", "x" * 100_000)

    rig.done("regions", "--set", "left one", "-2.5", "1", "2", "--set", "right", "3", "-1", "1.5")
    assert re.search(r"left one +-2.50 +1.00 +2.00\n +right +3.00 +-1.00 +1.50", rig.done("regions"))
    rig.done("regions", "--clear")
    assert "left one" not in rig.done("regions")

    rig.done("start", "plate 7", "--notes", "HeLa", "--keep-baseline")
    rig.done("pause")
    table = rig.done("status")
    assert re.search(r"(?s)state +paused.*experiment +plate 7.*notes +HeLa.*recording .*free space +\d", table), table
    rig.done("resume")
    rig.event("resumed")
    rig.done("finish")
    rig.event("finished")
    assert "start" in rig.refused("baseline", "--wait", "0s")
