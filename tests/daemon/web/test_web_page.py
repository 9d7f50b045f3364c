"""The page in headless Chromium and Firefox, against the daemon and the emulator."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from page_rig import Page
from rig import WELL_SENSOR, Json, Rig
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from web_rig import Site, add_tracks, eventually, give_a_past, serve, write_points, write_secret

MARKUP = "<img src=x onerror=alert(1)>µ"


# Each of these starts a daemon of its own, and checks nothing that differs between browsers.
only_in_chromium = pytest.mark.parametrize(
    "browser_page", [pytest.param("chromium", marks=pytest.mark.xdist_group("chromium"))], indirect=True
)


@pytest.fixture(autouse=True)
def select_fast_imaging(rig: Rig) -> None:
    rig.settings["imaging"] = {"method": "linear", "baseline_frames": 3}


def imaging(rig: Rig, **web: str) -> Site:
    rig.start_emulator("--scene", "spheroid", "--appear-at", "20")
    return serve(rig, **web)


@only_in_chromium
def test_start_over_cells_must_be_forced_and_a_finished_experiment_shows_after_a_restart(rig: Rig, page: Page) -> None:
    site = imaging(rig)
    eventually(lambda: site.ask("regions")["objects"])
    page.browser.get(site.url)
    page.shows("#state", "Imaging")
    page["#start"].click()
    assert not page["#start-force"].is_displayed()
    page.type("late", Keys.ENTER)
    page.shows("#start-dialog .error", "may hold cells")
    page["#start-force input"].click()
    page["#start-dialog .primary"].click()
    page.shows("h1", "late")

    eventually(lambda: "frame" in site.ask("image", elapsed_s=0))
    site.ask("finish")
    rig.daemon.stop()
    page.browser.get(serve(rig).url)
    page.shows("#state", "Finished")
    page.shows("#image-time", "Last image, at")


def test_images_regions_and_the_past(rig: Rig, page: Page) -> None:
    site = imaging(rig)
    page.browser.get(site.url)
    found = eventually(lambda: site.ask("regions")["objects"])[0]
    x_mm, y_mm = found["x_mm"], found["y_mm"]
    page.shows("#images", r"(?s)16.*10 kHz.*20 kHz.*50 kHz.*70 kHz")
    page.shows("#health", "All 16 good")

    def blueness(y: float) -> int:
        red, _, blue = page.colour(x_mm, y)
        return blue - red

    eventually(lambda: blueness(y_mm) > 30)
    assert blueness(-y_mm) < 15

    # The cards above change height with their verdicts, which would move the image between the aim and the press.
    page.run_script("document.querySelector('#glance').hidden = true")
    tile = page[".tile"]
    per_mm = 0.8 * tile.size["width"] / 15
    drag = ActionChains(page.browser).move_to_element_with_offset(tile, round(x_mm * per_mm), round(-y_mm * per_mm))
    drag.click_and_hold().move_by_offset(round(2 * per_mm), 0).release().perform()
    page.run_script("document.querySelector('#glance').hidden = false")
    page.type(MARKUP, Keys.ENTER)
    (drawn,) = eventually(lambda: site.ask("regions")["regions"])
    assert drawn.pop("name") == MARKUP
    assert drawn == pytest.approx({"x_mm": x_mm, "y_mm": y_mm, "radius_mm": 2}, abs=0.2)
    for panel in ["#regions", "#legend", "#glance"]:
        page.shows(panel, re.escape(MARKUP))

    page["#pause"].click()
    page.shows("#notices", "(?i)paused")
    eventually(lambda: page.state("image.elapsed_s") == site.ask("trend")["elapsed_s"])
    spoken = re.findall(r"([-+\d.]+)% at", page["#spectrum"].accessible_name.replace("\N{MINUS SIGN}", "-"))
    assert [float(each) / 100 for each in spoken] == pytest.approx(site.ask("trend")["regions"][0]["value"], rel=0.05)

    page["#time"].send_keys(Keys.HOME)
    page.shows("#image-time", "Stored")
    eventually(lambda: blueness(y_mm) < 15)
    page["#live"].click()
    eventually(lambda: blueness(y_mm) > 30)

    rig.daemon.stop()
    page.shows("#notices", "does not answer")
    serve(rig)
    page.shows("#state", "Paused")
    page.browser.refresh()
    page.shows("#regions", re.escape(MARKUP))
    page.shows("#legend", "well")
    page.shows("#image-time", "Last image")


def test_an_experiment_from_the_keyboard(rig: Rig, page: Page) -> None:
    site = imaging(rig)
    page.browser.get(site.url)
    page.shows("#state", "Imaging")

    def press(selector: str, *keys: str) -> None:
        page.wait_for_closed_dialogs()
        page.tab_to(selector)
        page.type(Keys.ENTER, *keys)

    press("#start", MARKUP, Keys.TAB, "line 7", Keys.TAB, Keys.SPACE, Keys.ENTER)
    page.shows("h1", re.escape(MARKUP))
    page.shows("#health", "line 7")

    eventually(lambda: site.ask("status")["elapsed_s"] > 1.5)
    before_s = site.ask("status")["elapsed_s"]
    press("#mark", MARKUP, Keys.TAB, "0.02", Keys.ENTER)
    page.shows("#events .mark", re.escape(MARKUP))
    assert before_s <= site.marks()[0]["elapsed_s"] + 1.2 <= site.ask("status")["elapsed_s"]

    baseline = site.ask("status")["baseline"]
    press("#baseline")
    page.tab_to("#baseline-dialog .danger")
    page.type(Keys.ENTER)
    page.shows("#baseline-dialog .error", "force")
    assert site.ask("status")["baseline"] == baseline
    page.tab_to("[name=force]")
    page.type(Keys.SPACE, Keys.ENTER)
    eventually(lambda: site.ask("status")["baseline"] not in ("", baseline))

    press("#add-region", "rim", Keys.TAB, "-4", Keys.TAB, "1.5", Keys.TAB, "2", Keys.ENTER)
    page.shows("#regions", "rim")
    assert site.ask("regions")["regions"] == [{"name": "rim", "x_mm": -4, "y_mm": 1.5, "radius_mm": 2}]
    press("#regions button")
    press("#remove-region")
    eventually(lambda: site.ask("regions")["regions"] == [])

    press("#finish")
    page.tab_to("#finish-dialog .danger")
    page.type(Keys.ENTER)
    page.shows("#state", "Finished")

    press("#export", Keys.ENTER)
    assert page.take_download("*.csv").decode().startswith("\N{BYTE ORDER MARK}time,elapsed_s,region,frequency_hz,")


def test_a_week_at_a_glance_zoomed_and_on_a_phone(rig: Rig, page: Page) -> None:
    imaging(rig).wait_for_images()
    rig.daemon.stop()
    elapsed_s = np.delete(np.arange(1, 7 * 1440 + 1) * 60.0, np.s_[1440 : 2 * 1440])  # The second day is an outage.
    days = elapsed_s / 86400
    noise = np.random.default_rng(1).normal(0, 0.02, (5, len(days)))
    signals = {
        "control": days,
        "dosed": np.interp(days, [0, 4, 6], [0, 4, 0.2]),
        "half dose": np.interp(days, [0, 4, 7], [0, 4, 2]),
        "resting": np.minimum(days, 4),
        "x" * 100: 0 * days,
    }
    give_a_past(
        rig, elapsed_s, dict(zip(signals, np.add([*signals.values()], noise), strict=True)), [(4 * 86400, "drug")]
    )
    page.browser.get(serve(rig).url)
    verdicts = [
        "Growing.*Up 7[2-7]% since “drug”",
        "Signal gone.*Down 9[4-6]%",
        "Declining.*Down (4[89]|50)%",
        "Steady",
    ]
    for card, verdict in enumerate([*verdicts, "No cells seen"], 1):
        page.shows(f"#glance li:nth-child({card})", f"(?s){verdict}")

    page.shows("#legend", "control")
    plot = page["#trend-plot .u-over"]
    painted = """
        const [plot, day] = arguments, canvas = plot.parentNode.querySelector("canvas");
        const x = plot.offsetLeft + (plot.clientWidth * day) / 7;
        const column = canvas.getContext("2d").getImageData(x, plot.offsetTop, 1, plot.clientHeight).data;
        return column.some((red, at) => at % 4 === 0 && red < 128 && column[at + 3] > 128);
    """
    assert [page.browser.execute_script(painted, plot, day) for day in (0.5, 1.5, 2.5)] == [True, False, True]
    sixth = plot.size["width"] // 6
    ActionChains(page.browser).move_to_element(plot).click_and_hold().move_by_offset(sixth, 0).release().perform()
    assert page.state("zoom") == pytest.approx([3.5 * 86400, 3.5 * 86400 * 4 / 3], rel=0.02)
    page["#plots"].send_keys("++++++++")
    from_s, to_s = page.state("zoom")
    assert to_s - from_s == pytest.approx(7 * 86400 / 6 / 256, rel=0.05)
    ActionChains(page.browser).move_to_element(plot).perform()
    assert float(page.shows("#readout", r"control ([\d.]+)")[1]) == pytest.approx(from_s / 86400, abs=0.1)
    page["#plots"].send_keys("0")
    assert page.state("zoom") is None

    with page.emulate_phone(340):
        eventually(lambda: page.run_script("return document.documentElement.scrollWidth") <= 340)
        page.pinch(plot, 20, 80)
        from_s, to_s = eventually(lambda: page.state("zoom"))
        assert [from_s / 86400, to_s / 86400] == pytest.approx([3.5 - 7 / 8, 3.5 + 7 / 8], abs=0.1)


@only_in_chromium
def test_stored_spheroids_lead_the_cards_and_are_plotted_and_outlined(rig: Rig, page: Page) -> None:
    rig.settings["sensor"] = WELL_SENSOR
    site = imaging(rig)
    first_image_s = eventually(lambda: site.ask("image", elapsed_s=0).get("elapsed_s"))
    rig.daemon.stop()
    elapsed_s = first_image_s + np.arange(1440) * 60.0
    diameter_mm = np.linspace(0.5, 1.2, len(elapsed_s))
    volume_mm3 = np.pi / 6 * diameter_mm**3

    def stack_columns(*columns: object) -> np.ndarray:
        return np.stack(np.broadcast_arrays(elapsed_s, *columns)[1:], axis=1).astype(np.float32)

    spheroids = {
        1: stack_columns(diameter_mm, 0.04, volume_mm3, 0.1 * volume_mm3, -3, 0, 0),
        2: stack_columns(*[np.nan] * 4, 2, 4, 2),
        5: stack_columns(*[np.nan] * 4, 0, 0, 1),
    }
    history_directory = give_a_past(rig, elapsed_s, {"left": volume_mm3, "slice": 0 * elapsed_s + 2})
    frequencies_hz = rig.settings["source"]["frequencies_hz"]
    add_tracks(history_directory, elapsed_s, spheroids, stack_columns(0, -0.01, 0, 0), frequencies_hz)
    page.browser.get(serve(rig).url)

    page.shows("#glance li:nth-child(1)", r"(?s)spheroid 1, in left.*1\.20 ± 0\.04 mm.*Growing")
    assert "mm" not in page.shows("#glance li:nth-child(2)", "(?s)bubble 2.*A bubble.*").string
    assert "mm" not in page.shows("#glance li:nth-child(3)", "(?s)non-spherical object 5.*Not a sphere").string
    page.shows("#glance li:nth-child(4):last-child", "(?s)slice.*Steady")
    assert page["#scale"].get_attribute("value") == "0.2"

    page["#time"].send_keys(Keys.HOME)
    page.shows("#images", "(?s)#1.*#2.*#5")
    outline = page[".spheroid circle"]
    assert [float(outline.get_attribute(key) or "") for key in ("cx", "r")] == pytest.approx([-40, 1 + 10 / 3])

    page.shows("#legend", r"^\s*spheroid 1\s*$")
    ActionChains(page.browser).move_to_element(page["#trend-plot .u-over"]).perform()
    assert float(page.shows("#readout", r"spheroid 1 ([\d.]+)")[1]) == pytest.approx(0.85, abs=0.02)
    Select(page["#quantity"]).select_by_value("uniform_level")
    page.shows("#legend", "(?s)10 kHz.*70 kHz")
    ActionChains(page.browser).move_to_element(page["#trend-plot .u-over"]).perform()
    page.shows("#readout", "20 kHz \N{MINUS SIGN}1%")


@only_in_chromium
def test_a_viewer_is_told_why_there_is_no_image(rig: Rig, page: Page) -> None:
    site = serve(rig, view_token_file=write_secret(rig.folder / "token", "v" * 16))
    page.browser.get(site.url)
    page["dialog[open] input"].send_keys("wrong", Keys.ENTER)
    page.shows("#token-dialog .error", "wrong")
    page["dialog[open] input"].clear()
    page["dialog[open] input"].send_keys("v" * 16, Keys.ENTER)
    page.shows("#state", "No instrument, view only")
    page.shows("#notices", "tty")
    assert page.text("nav").split() == ["Export…"]


def test_another_site_in_the_same_browser(rig: Rig, page: Page) -> None:
    class Blank(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    site = imaging(rig)
    site.wait_for_images()
    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as other:
        threading.Thread(target=other.serve_forever, args=[0.02], daemon=True).start()
        page.browser.get(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    script = """
        const url = arguments[0], post = {method: "POST", body: '{"command": "mark", "text": "x"}'};
        const headers = {"Content-Type": "application/json"};
        const tries = [fetch(url + "metrics"), fetch(url + "api", {...post, headers}),
                       fetch(url + "api", {...post, mode: "no-cors"})];
        const frame = document.body.appendChild(Object.assign(document.createElement("iframe"), {src: url}));
        return Promise.allSettled([...tries, new Promise((loaded) => (frame.onload = loaded))])
            .then((results) => results.slice(0, 2).map(({status}) => status));
    """
    assert page.browser.execute_script(script, site.url) == ["rejected"] * 2
    assert site.marks() == []
    page.browser.switch_to.frame(page["iframe"])
    assert page.run_script("return document.querySelector('#glance')") is None
    page.browser.switch_to.default_content()
    page.take_errors()


def test_a_late_kill_a_past_verdict_a_gap_in_one_curve_and_an_offline_daemon(rig: Rig, page: Page) -> None:
    site = imaging(rig)
    first_image_s = eventually(lambda: site.ask("image", elapsed_s=0).get("elapsed_s"))
    rig.daemon.stop()
    # The first ten points precede the first stored image, and fall.
    elapsed_s = np.concatenate([np.linspace(0, first_image_s, 10), np.arange(1, 5 * 1440 + 1) * 60.0])
    days = elapsed_s / 86400
    dosed = np.interp(days, [0, days[9], 5 - 1 / 24, 5], [2, 1, 5, 3.5])
    dosed *= np.random.default_rng(2).normal(1, 0.005, len(days))
    directory = give_a_past(rig, elapsed_s, {"control": 1 + days, "dosed": dosed})
    is_kept = (days < 2) | (days > 3)
    columns = np.zeros((is_kept.sum(), 5, 4), np.float32)
    columns[:, 4] = -dosed[is_kept, None]
    write_points(directory / "2.0", elapsed_s[is_kept], columns.reshape(-1, 20))
    page.browser.get(serve(rig).url)

    page.shows("#glance li:nth-child(1)", "Growing")
    page.shows("#glance li:nth-child(2)", r"(?s)Declining.*At 5\sd:")
    eventually(lambda: site.ask("status")["verdict"]["kind"] == "declining")
    assert "dosed: Declining" in rig.done("status")
    assert [page[f"#glance li:nth-child({card}) path"].get_attribute("d").count("M") for card in (1, 2)] == [1, 2]

    page.shows("#legend", "dosed")
    has_dosed_colour = """
        const [plot, day] = arguments, canvas = plot.parentNode.querySelector("canvas");
        const x = plot.offsetLeft + (plot.clientWidth * day) / 5;
        const column = canvas.getContext("2d").getImageData(x, plot.offsetTop, 1, plot.clientHeight).data;
        return column.some((red, at) => at % 4 === 0 && red > 180 && column[at + 2] < 40 && column[at + 3] > 128);
    """
    plot = page["#trend-plot .u-over"]
    painted = [page.run_script(has_dosed_colour, plot, day) for day in (1.8, 2.2, 2.8, 3.2)]
    assert painted == [True, False, False, True]

    page["#time"].send_keys(Keys.HOME)
    page.shows("#glance li:nth-child(1)", r"(?s)Steady.*At \d+\ss:")

    rig.daemon.stop()
    page.shows("#glance li:nth-child(2)", "No verdict")
    page.shows("#health", r"(?s)Electrodes\s+Unknown.*Frame rate\s+Unknown")


@pytest.mark.parametrize(
    ("imaging_keys", "legend"),
    [
        (
            {"mode": "frequency-difference", "reference_hz": 70000},
            "reference frequency, 70 kHz. Living cells show blue",
        ),
        ({"part": "imaginary"}, "capacitance.*Living cells show red"),
    ],
    ids=["high reference", "imaginary"],
)
def test_living_cells_are_seen_with_either_sign(rig: Rig, page: Page, imaging_keys: Json, legend: str) -> None:
    rig.settings["imaging"] |= imaging_keys
    rig.settings["regions"] = [{"name": "cells", "x_mm": 2.78, "y_mm": 1.88, "radius_mm": 2.5}]
    rig.start_emulator("--scene", "spheroid", "--appear-at", "4", "--ideal")
    page.browser.get(serve(rig).url)
    page.shows("#scale-meaning", legend)
    page.shows("#glance", "Steady|Growing")


def test_a_drifting_baseline_stops_the_user_and_a_lost_instrument_is_not_good(rig: Rig, page: Page) -> None:
    rig.settings["imaging"]["baseline_frames"] = 20
    rig.start_emulator("--scene", "empty", "--drift", "0.2")
    page.browser.get(serve(rig).url)
    assert "eitctl" not in page.shows("#baseline-warning-dialog[open]", "(?s)Do not seed yet.*% a minute").string
    page.shows("#notices .bad", "Do not seed yet")
    page["#baseline-warning-dialog [name=accept]"].click()
    page.wait_for_closed_dialogs()

    page.shows("#health", "All 16 good")
    rig.emulator.stop()
    page.shows("#health", r"(?s)Electrodes\s+Not measured now.*Frame rate\s+Not measured now")
    assert "seed" not in page.text("#notices")
