"""Managing an experiment from the page. The tests share one daemon, and each has an experiment of its own."""

import csv
import io
import re
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import pytest
from page_rig import Page
from rig import Json, Rig
from selenium.webdriver import Keys
from web_rig import Site, eventually, serve

CELLS = {"name": "cells", "x_mm": 2.78, "y_mm": 1.88, "radius_mm": 2}


@pytest.fixture(scope="module")
def shared(bin_dir: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[tuple[Rig, Site]]:
    """It images a spheroid that stays as it is."""
    with Rig(bin_dir, tmp_path_factory.mktemp("daemon")) as rig:
        rig.settings["source"]["frame_rate"] = 10
        rig.settings["imaging"] = {"method": "linear", "baseline_frames": 3}
        rig.settings["recording"] = {"image_interval_s": 0}
        rig.start_emulator("--scene", "spheroid", "--appear-at", "10")
        site = serve(rig)
        eventually(lambda: site.ask("regions")["objects"])
        yield rig, site


def start_experiment(site: Site, name: str) -> None:
    site.ask("finish")
    assert "Started" in site.ask("start", name=name, keep_baseline=True)["text"]
    site.ask("set-regions", regions=[])


@pytest.fixture
def site(shared: tuple[Rig, Site], page: Page) -> Iterator[Site]:
    site = shared[1]
    start_experiment(site, "first")
    page.browser.get(site.url)
    page.shows("#state", "Imaging")
    yield site
    site.ask("finish")


def read_signals(site: Site, name: str) -> Json:
    """The region's `id`, its `elapsed_s`, and its `sum_mm2` at 10 kHz as `values`; empty if it has no trend."""
    regions = site.ask("trends", regions=[name], quantities=["sum_mm2"], frequency_hz=10000)["regions"]
    return regions[0] | {"values": regions[0]["sum_mm2"][0]["mean"]} if regions else {}


def export_rows(page: Page, button_selector: str, kind: str) -> list[dict[str, str]]:
    page[button_selector].click()
    page.shows("#export-dialog[open]", "Export")
    page[f"#export-dialog [value={kind}]"].click()
    page["#export-dialog .primary"].click()
    return list(csv.DictReader(io.StringIO(page.take_download("*.csv").decode("utf-8-sig"))))


def test_a_region_has_its_own_trend_from_the_start(site: Site, page: Page) -> None:
    def save_region(button_selector: str, **fields: str) -> None:
        eventually(lambda: not page["#region-form"].is_displayed())
        page[button_selector].click()
        for name, value in fields.items():
            page.fill(f"#region-form [name={name}]", value)
        page["#region-form .primary"].click()

    def wait_for_past(name: str, is_empty: bool) -> Json:
        def read_if_complete() -> Json:
            signals = read_signals(site, name)
            is_complete = signals and "id" in signals and signals["elapsed_s"][0] == first_s
            return signals if is_complete and (abs(signals["values"][0]) < 0.1) == is_empty else {}

        return eventually(read_if_complete)

    first_s = eventually(lambda: read_signals(site, "well"))["elapsed_s"][0]
    save_region("#add-region", region="well", x_mm="-4", y_mm="-3", radius_mm="1")
    wait_for_past("well", is_empty=True)
    page.shows("#glance", r"^well, at 10 kHz\s+No cells seen\s*$")

    save_region("#regions button", **{key: str(CELLS[key]) for key in ("x_mm", "y_mm", "radius_mm")})
    moved = wait_for_past("well", is_empty=False)
    page.shows("#glance", r"(?s)Steady.*at (9\d|100)% of its peak")
    page.shows("#events", r"Changed well: centre \(2.78, 1.88\)")

    save_region("#regions button", region="cells")
    page.shows("#events", "Renamed well to cells")
    renamed = read_signals(site, "cells")
    assert (renamed["id"], renamed["elapsed_s"][0]) == (moved["id"], first_s)
    assert site.ask("regions")["ids"] == [moved["id"]]
    assert None not in renamed["values"]

    for name, message in (("  ", "Give the region a name."), ("cells", "Another region has this name.")):
        save_region("#add-region", region=name)
        assert page["#region-form [name=region]"].get_property("validationMessage") == message
        page["#cancel-region"].click()


def test_marks_are_retried_timed_corrected_and_withdrawn(site: Site, page: Page) -> None:
    drop_one_reply = """
        const realFetch = window.fetch;
        window.fetch = async (path, options) => {
            const response = await realFetch(path, options);
            if (!options.body?.includes('"command":"mark"')) return response;
            window.fetch = realFetch;
            throw new DOMException("", "TimeoutError");
        };
    """
    page.evaluate(f"(() => {{{drop_one_reply}}})()")
    page["#mark"].click()
    page.type("10 mM drug", Keys.ENTER)
    page.shows("#mark-dialog .error", "does not answer")
    page["#mark-dialog .primary"].click()
    page.wait_for_closed_dialogs()
    (mistyped,) = site.marks()

    eventually(lambda: site.ask("status")["elapsed_s"] > 1)
    whole_second = int(time.time())
    page["#mark"].click()
    page.type("wrong well")
    page.fill("#mark-dialog [name=time]", time.strftime("%T", time.localtime(whole_second)))
    page["#mark-dialog .primary"].click()
    page.shows("#events", "wrong well")
    assert site.marks()[1]["time_ns"] == whole_second * 10**9

    page["[aria-label='Edit wrong well']"].click()
    page["#edit-mark-dialog [name=withdraw]"].click()
    page.shows("#events", "Withdrew the mark “wrong well”")

    site.ask("finish")
    page.shows("#elapsed", "Ran for")
    finished_s = site.ask("status")["elapsed_s"]
    page["[aria-label='Edit 10 mM drug']"].click()
    page.fill("#edit-mark-dialog [name=text]", "10 µM drug")
    page["#edit-mark-dialog .primary"].click()
    page.shows("#events", "Corrected the mark “10 mM drug”")
    assert page.run_script("return [...document.querySelectorAll('#events .mark')].map((m) => m.innerText)") == [
        "10 µM drug"
    ]

    rows = export_rows(page, "#export", "events")
    (mark,) = (row for row in rows if row["kind"] == "mark")
    assert mark["text"] == "10 µM drug"
    assert datetime.fromisoformat(mark["time"]).timestamp() == pytest.approx(mistyped["time_ns"] / 1e9, abs=2e-3)
    assert sum(row["kind"] == "mark-edited" for row in rows) == 2
    assert site.ask("status")["elapsed_s"] == finished_s


def test_an_undone_baseline_leaves_no_span_at_zero(site: Site, page: Page) -> None:
    level = eventually(lambda: read_signals(site, "well"))["values"][0]
    baseline = site.ask("status")["baseline"]
    page["#baseline"].click()
    page["#baseline-dialog .danger"].click()
    assert "eitctl" not in page.shows("#baseline-dialog .error", "force it").string
    page["#force input"].click()
    page["#baseline-dialog .danger"].click()
    page.shows("#glance", "No cells seen")
    erased_s = site.ask("trend")["elapsed_s"]

    page["#baseline"].click()
    page["#baseline-dialog [name=restore]"].click()
    page.shows("#events", "Imaged again")
    page.shows("#glance", "Steady")
    values = read_signals(site, "well")["values"]
    assert values == pytest.approx([level] * len(values), rel=0.2)
    assert site.ask("image", elapsed_s=erased_s)["baseline"] == baseline
    rows = [row for row in export_rows(page, "#export", "trends") if row["region"] == "well"][::4]
    assert {row["baseline"] for row in rows} == {baseline}
    assert [float(row["sum_mm2"]) for row in rows] == pytest.approx([level] * len(rows), rel=0.2)


def test_a_stale_dialog_is_refused_and_the_earlier_experiment_is_found(
    shared: tuple[Rig, Site], site: Site, page: Page
) -> None:
    site.ask("set-regions", regions=[CELLS])
    eventually(lambda: read_signals(site, "cells"))
    site.ask("mark", text="first dose")
    page["#finish"].click()
    page.shows("#finish-dialog", "“first”, started")
    start_experiment(site, "second")
    page.shows("h1", "second")
    page["#finish-dialog .danger"].click()
    page.shows("#finish-dialog .error", "no longer the latest.*second")
    page["#finish-dialog .cancel"].click()
    assert site.ask("status")["state"] == "imaging"
    assert re.search(r"first .*\n.*second .*\n+$", shared[0].done("list"))

    page["#experiments"].click()
    for row in (1, 2):
        page[f"#experiment-list li:nth-child({row}) input"].click()
    page.shows("#comparison-legend", r"(?s)second: well.*first: cells")
    assert "first dose" in page["#comparison-origins label:last-child option:checked"].get_attribute("text")
    rows = export_rows(page, "#experiment-list li:nth-child(2) button", "trends")
    assert {row["region"] for row in rows} == {"cells"}
    assert "first dose" in {row["mark"] for row in rows}

    eventually(lambda: not page["#export-dialog"].is_displayed())
    page["#experiment-list li:nth-child(2) a"].click()
    page.shows(".earlier h1", "first")
    page.shows("#image-time", "Last image")
    page.shows("#legend", "cells")
    assert page.text("nav").split() == ["Export…"]
    page["[aria-label='Edit first dose']"].click()
    page["#edit-mark-dialog [name=withdraw]"].click()
    page.shows("#events", "Withdrew the mark “first dose”")


def test_the_electrode_check_the_notices_and_blank_names(site: Site, page: Page) -> None:
    page["#check"].click()
    page.shows("#check-verdict", "The sensor is ready")
    assert len(re.findall(r"(?m)^ +\d+ .*% +good$", page.text("#check-report"))) == 16 + 4
    page["#check-dialog .cancel"].click()

    page["#pause"].click()
    page.shows("#notices", "paused. “Resume” goes on")
    page.shows("#health", r"Electrodes\s+Not measured now")
    site.ask("finish")
    page.shows("#notices", "“New…” begins the next")
    page["#start"].click()
    page.type("  ", Keys.ENTER)
    assert page["#start-dialog [name=experiment]"].get_property("validationMessage")
    assert "blank" in site.ask("start", name=" ")["error"]


def test_labels_legends_and_the_dark_theme(site: Site, page: Page) -> None:
    page.shows("#spectrum-legend", r"well\s+object 1")
    page.shows("#plot-key", r"(?s)medium.*mark.*baseline")
    regions = [{"name": f"spheroid {index}", "x_mm": 0.3 * index, "y_mm": 5, "radius_mm": 1} for index in range(3)]
    site.ask("set-regions", regions=regions)
    page.shows(".tile", "(?s)spheroid 0.*spheroid 1.*spheroid 2")
    count_overlaps = """
        const boxes = [...document.querySelector(".tile").querySelectorAll("text")].map((text) => text.getBBox());
        const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width
            && a.y < b.y + b.height && b.y < a.y + a.height;
        return boxes.filter((a) => boxes.some((b) => a !== b && overlap(a, b))).length;
    """
    assert page.run_script(count_overlaps) == 0

    def measure_brightness() -> list[int]:
        """The red of the panels, of the text, and of the empty medium."""
        styles = [page["section"].value_of_css_property(name) for name in ("background-color", "color")]
        return [*(int(re.findall(r"\d+", style)[0]) for style in styles), page.colour(-4, -3)[0]]

    assert [red > 128 for red in measure_brightness()] == [True, False, True]
    page["#theme"].click()
    assert [red > 128 for red in measure_brightness()] == [False, True, False]
    page.browser.refresh()
    page.shows("#theme", "Light")
    page["#theme"].click()
