"""The page in a headless browser, as the tests drive it."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from selenium.webdriver import ActionChains, Chrome, Firefox, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement
from web_rig import eventually


class Page:
    def __init__(self, browser: Chrome | Firefox, downloads: Path) -> None:
        self.browser = browser
        self.downloads = downloads
        self._script_errors: list[object] = []
        if isinstance(browser, Firefox):
            browser.script.add_javascript_error_handler(self._script_errors.append)

    def __getitem__(self, selector: str) -> WebElement:
        return eventually(lambda: self.browser.find_elements(By.CSS_SELECTOR, selector))[0]

    def run_script(self, script: str, *arguments: object) -> Any:
        return self.browser.execute_script(script, *arguments)

    def take_errors(self) -> list[object]:
        """The script errors since the last call; in Chromium also what the content security policy has blocked."""
        if isinstance(self.browser, Chrome):
            entries = self.browser.get_log("browser")  # type: ignore[no-untyped-call]
            return [entry for entry in entries if entry["source"] != "network"]
        errors = self._script_errors.copy()
        self._script_errors.clear()
        return errors

    def text(self, selector: str) -> str:
        return str(self.run_script("return document.querySelector(arguments[0])?.innerText ?? ''", selector))

    def shows(self, selector: str, pattern: str) -> re.Match[str]:
        try:
            match = eventually(lambda: re.search(pattern, self.text(selector)))
        except TimeoutError:
            pytest.fail(f"{selector} shows {self.text(selector)!r}, not {pattern!r}")
        assert match is not None
        return match

    def type(self, *keys: str) -> None:
        ActionChains(self.browser).send_keys(*keys).perform()

    def fill(self, selector: str, value: str) -> None:
        """Sets a field's value, whatever the locale's format for typing it."""
        script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input', {bubbles: true}))"
        self.run_script(script, self[selector], value)

    def tab_to(self, selector: str) -> None:
        # Past the last element, Firefox's focus leaves the page.
        if self.run_script("return !document.querySelector('dialog[open]')"):
            self.run_script("document.querySelector('#experiments').focus()")
        is_before = self.run_script(
            "const target = [...document.querySelectorAll(arguments[0])].find((each) => each.checkVisibility());"
            "return target?.compareDocumentPosition(document.activeElement) === Node.DOCUMENT_POSITION_FOLLOWING",
            selector,
        )
        for _ in range(80):
            if self.run_script("return document.activeElement.matches(arguments[0])", selector):
                return
            if is_before:
                ActionChains(self.browser).key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()
            else:
                self.type(Keys.TAB)
        pytest.fail(f"The keyboard does not reach {selector}")

    def wait_for_closed_dialogs(self) -> None:
        eventually(lambda: not self.browser.find_elements(By.CSS_SELECTOR, "dialog[open]"))

    def take_download(self, pattern: str) -> bytes:
        """Waits for a whole file that matches the glob `pattern`, and removes it."""

        def find_complete_files() -> list[Path]:
            files = [file for file in self.downloads.glob(pattern) if file.stat().st_size > 0]
            return [] if any(self.downloads.glob("*.part")) else files

        (file,) = eventually(find_complete_files)
        contents = file.read_bytes()
        file.unlink()
        return contents

    def colour(self, x_mm: float, y_mm: float) -> list[int]:
        script = "return [...arguments[0].getContext('2d').getImageData(arguments[1], arguments[2], 1, 1).data]"
        return list(self.run_script(script, self[".tile canvas"], 32 + x_mm * 64 / 15, 32 - y_mm * 64 / 15)[:3])

    def evaluate(self, expression: str) -> Any:
        """In the page's own realm, with its modules; Firefox gives `run_script` another. A promise is awaited."""
        function = f"async () => JSON.stringify((await ({expression})) ?? null)"
        if isinstance(self.browser, Chrome):
            return json.loads(self.run_script(f"return ({function})()"))
        return json.loads(self.browser.script.execute(function)["value"])

    def state(self, key: str) -> Any:
        return self.evaluate(f"import('/state.js').then((module) => module.state.{key})")

    def pinch(self, element: WebElement, from_px: int, to_px: int) -> None:
        """Moves two fingers, each from `from_px` to `to_px` beside the element's centre."""
        self.run_script("arguments[0].scrollIntoView({block: 'center'})", element)
        actions = ActionBuilder(self.browser)
        for side in (-1, 1):
            finger = actions.add_pointer_input("touch", f"finger {side}")
            finger.create_pointer_move(0, side * from_px, 0, element)
            finger.create_pointer_down(button=0)  # type: ignore[no-untyped-call]
            finger.create_pointer_move(100, side * to_px, 0, element)
            finger.create_pointer_up(0)  # type: ignore[no-untyped-call]
        actions.perform()

    @contextmanager
    def emulate_phone(self, width_px: int) -> Iterator[None]:
        if isinstance(self.browser, Chrome):
            metrics = {"width": width_px, "height": 700, "deviceScaleFactor": 1, "mobile": True}
            self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        else:
            context = self.browser.current_window_handle
            self.browser.browsing_context.set_viewport(context=context, viewport={"width": width_px, "height": 700})
        try:
            yield
        finally:
            if isinstance(self.browser, Chrome):
                self.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
            else:
                self.browser.browsing_context.set_viewport(context=context, viewport={"width": 1280, "height": 1000})
