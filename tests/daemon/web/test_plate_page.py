"""The page of a plate, in a browser, against the daemon and an emulated plate."""

import shutil
from pathlib import Path

import pytest
from rig import WELL_SENSOR
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from web_rig import eventually, serve

DOSES = [0, 0, 10]


def test_a_plate_shows_its_wells_and_groups_and_its_map_can_be_edited(rig, page, tmp_path):
    rig.settings["sensor"] = WELL_SENSOR
    rig.settings["imaging"] = {"method": "linear", "baseline_frames": 5}
    rig.settings["source"]["frame_rate"] = 2
    rig.settings["wells"] = [
        {"name": f"A{index + 1}", "first_channel": 1 + 16 * index, "treatment": "<b>drug", "dose": dose}
        for index, dose in enumerate(DOSES)
    ]
    rig.start_emulator("--duration-s", "600", "--fault", "lifted:35")
    site = serve(rig)
    page.browser.get(site.url)
    page.shows("#baseline-warning", "Well A3: Bad throughout the baseline")
    page["#baseline-warning-dialog .danger"].click()
    page.wait_for_closed_dialogs()
    page.shows("#wells li:nth-child(1)", r"(?s)A1\s+<b>drug, control\s+Ø 0\.\d+.*Sensor good")
    page.shows("#wells li:nth-child(3)", "Bad electrodes: 3")
    page.shows("#group-legend", r"(?s)<b>drug, control \(n = 2\).*<b>drug, 10 \(n = 1\)")

    page["#edit-plate-map"].click()
    page.fill("[aria-label='Dose of A3']", "2.5")
    page.fill("[aria-label='Reason to exclude of A2']", "a bubble")
    page["#plate-map-dialog .primary"].click()
    page.shows("#wells li:nth-child(2)", "Excluded: a bubble")
    page.shows("#group-legend", r"(?s)control \(n = 1\).*2\.5")
    csv_file = tmp_path / "map.csv"
    csv_file.write_text("Well;Treatment;Dose (µM)\r\nA3;taxol;0,5\r\n", encoding="cp1252")
    page["#edit-plate-map"].click()
    page["#plate-map-file"].send_keys(str(csv_file))
    page.shows("#wells li:nth-child(3)", "taxol, 0.5 µM")

    page["#mark"].click()
    page.type("dosed")
    page["#mark-well-list [value=A2]"].click()
    page["#mark-dialog .primary"].click()
    page.wait_for_closed_dialogs()
    assert [len(site.ask("marks", well=name)["marks"]) for name in ("A1", "A2", "A3")] == [1, 0, 1]
    page.shows("#plate-marks", r"dosed\s+A1, A3")
    marked_s = site.ask("marks", well="A1")["marks"][0]["elapsed_s"]
    eventually(lambda: site.ask("trend", well="A3")["elapsed_s"] > marked_s + 2)
    page["#dose-response"].click()
    eventually(lambda: page["#dose-response-dialog .primary"].is_displayed())
    page["#dose-response-dialog .primary"].click()
    page.shows("#dose-response-values", r"(?s)taxol\s+IC50\s+[^\d].* doses")
    page["[value=dose-response-csv]"].click()
    assert b"a bubble" in page.take_download("*.dose-response.csv")
    page.type(Keys.ESCAPE)
    page["#export"].click()
    assert not page["#export-tiff"].is_displayed()
    assert "well is missing" in site.fetch("/export/tiff", {}).json()["error"]
    page.type(Keys.ESCAPE)

    page["#wells li:nth-child(3) a"].click()
    page.shows("h1", "well A3")
    page.shows("#health", "No. 3 is lifted")
    page.shows("#events", "dosed")

    # An earlier plate opens whole, also if one well has no recording.
    directory = Path(site.ask("status")["experiment"]["folder"])
    site.ask("start", name="next", keep_baseline=True)
    shutil.rmtree(directory / "A2")
    page["#experiments"].click()
    page["#experiment-list li:nth-child(2) a"].click()
    page.shows(".earlier #wells li:nth-child(2)", "taxol, 0.5 µM")
    page.shows("#group-legend", "taxol")
    page["#plate-marks button"].click()
    page.fill("#edit-mark-dialog [name=text]", "taxol added")
    page["#edit-mark-dialog .primary"].click()
    page.shows("#plate-marks", r"^[^\n]*\s+taxol added\s+all wells\s+Edit…$")
    page["#dose-response"].click()
    eventually(lambda: page["#dose-response-dialog .primary"].is_displayed())
    page["#dose-response-dialog .primary"].click()
    page.shows("#dose-response-methods", '"taxol added"')
    page.type(Keys.ESCAPE)
    page["#wells a"].click()
    page.shows(".earlier h1", "well A1")
    page["#plate-link"].click()
    page.shows(".earlier #wells", "A3")

    # Student's t for 2 degrees of freedom is 4.303, and the standard error of 1, 2 and 6 is 1.528.
    script = "return import('/plate_curves.js').then((module) => module.summarizeGroup(arguments[0]))"
    curve = page.run_script(script, [[1, 5], [2, None], [6, 5], [None, None]])
    assert curve["mean"] == [3, None]
    assert curve["max"][0] == pytest.approx(3 + 4.303 * 1.5275, rel=1e-3)


def test_a_large_plate_has_its_rows_and_columns_and_one_treatment_is_plotted_at_a_time(rig, page):
    rig.settings["wells"] = [
        {"name": f"{row}{column}", "first_channel": 16 * column - 15, "port": str(rig.folder / f"unplugged-{row}")}
        | {"treatment": treatment, "dose": 0 if (row, column) == ("A", 1) else column}
        for row, treatment in (("B", "taxol"), ("A", "cisplatin"))
        for column in range(1, 6)
    ]
    page.browser.get(serve(rig).url)
    page.shows("#group-legend", r"(?s)^cisplatin, control(?!.*taxol)")
    b1, b2, a1 = (page[f"#wells li:nth-child({index})"].rect for index in (1, 2, 6))
    assert a1["x"] == b1["x"] < b2["x"]
    assert a1["y"] < b1["y"] == b2["y"]
    Select(page["#group-treatment"]).select_by_value("taxol")
    page.shows("#group-legend", r"^cisplatin, control \(n = 1\)\s+taxol, 1")
