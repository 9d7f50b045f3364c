"""Fixtures that the whole-program tests share."""

import os
import shutil
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from page_rig import Page
from rig import Rig
from web_rig import chromium, start_firefox

ROOT = Path(__file__).resolve().parent.parent
BUILD_DIRECTORY = ROOT / os.environ.get("EITD_BUILD", "build")

# The built package eitd, for the tests and the examples that they start.
sys.path.insert(0, str(BUILD_DIRECTORY / "python"))
os.environ["PYTHONPATH"] = sys.path[0]


def pytest_configure() -> None:
    """A background job starts with SIGINT ignored, and programs would inherit that. They do not inherit a handler."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def model_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Keeps the programs' cached models and state out of the user's home."""
    # A well's model takes seconds to build, so the workers of pytest-xdist share one cache.
    base_directory = tmp_path_factory.getbasetemp()
    shared_directory = base_directory.parent if "PYTEST_XDIST_WORKER" in os.environ else base_directory
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(shared_directory / "cache"))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.delenv("CACHE_DIRECTORY", raising=False)
        yield


@pytest.fixture(scope="session")
def bin_dir() -> Path:
    """The folder of the built programs: $EITD_BUILD/bin, by default build/bin."""
    folder = BUILD_DIRECTORY / "bin"
    if not folder.is_dir():
        pytest.fail(f"{folder} does not exist. Run ./run build, or set EITD_BUILD.")
    return folder


@pytest.fixture(scope="session")
def data_dir() -> Path:
    """The folder of recordings that $EIT_DATA names. Without it the test is skipped."""
    folder = os.environ.get("EIT_DATA")
    if not folder:
        pytest.skip("EIT_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def rig(bin_dir: Path, tmp_path: Path) -> Iterator[Rig]:
    with Rig(bin_dir, tmp_path) as running:
        yield running


# With --dist loadgroup, one worker runs all tests of a browser, and so starts it once.
@pytest.fixture(
    scope="session",
    params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ("chromium", "firefox")],
)
def browser_page(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Page]:
    driver = "chromedriver" if request.param == "chromium" else "geckodriver"
    if not shutil.which(driver):
        pytest.skip(f"{driver} is not on PATH")
    directory = tmp_path_factory.mktemp("browser")
    with (chromium if request.param == "chromium" else start_firefox)(directory) as browser:
        yield Page(browser, directory)


@pytest.fixture
def page(browser_page: Page) -> Iterator[Page]:
    """The test runs in each browser. A script's error fails it."""
    yield browser_page
    browser_page.browser.get("about:blank")
    assert browser_page.take_errors() == []
