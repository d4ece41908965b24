import os
import time
from contextlib import suppress

import pytest

from tests.browser import support
from tests.browser.support import Explorer, live_server

_BROWSERS = {
    "chromium": (support.CHROMIUM, support.launch_chromium),
    "firefox": (support.FIREFOX, support.launch_firefox),
}


def pytest_generate_tests(metafunc):
    """`BROWSERS=firefox` runs every test in Firefox, not only those that are marked."""
    if "browser" in metafunc.fixturenames:
        marked = metafunc.definition.get_closest_marker("firefox")
        names = os.environ.get("BROWSERS", "chromium,firefox" if marked else "chromium")
        metafunc.parametrize("browser", names.split(","), indirect=True)


@pytest.fixture(scope="package")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture
def save(downloads):
    """Clicks, and gives the text that is saved. Playwright hears of no such download in Firefox."""

    def saved_by(button):
        before, deadline = set(downloads.iterdir()), time.monotonic() + support.PATIENCE_MS / 1000
        button.click()
        while time.monotonic() < deadline:
            new = list(set(downloads.iterdir()) - before)
            if len(new) == 1 and new[0].suffix not in (".part", ".crdownload"):
                with suppress(FileNotFoundError):
                    if text := new[0].read_text("utf-8"):
                        return text
            button.page.wait_for_timeout(50)
        pytest.fail("nothing was saved")

    return saved_by


# Playwright holds this thread's event loop, so it must be gone before other folders' tests run.
@pytest.fixture(scope="package")
def launch(downloads):
    """Gives a browser by its name, and starts each only once."""
    running = {}

    def launched(name):
        program, start = _BROWSERS[name]
        if not program:
            pytest.skip(f"not installed: {name}")
        if name not in running:
            running[name] = start(playwright, downloads_path=downloads)
        return running[name]

    with support.driver() as playwright:
        yield launched
        for each in running.values():
            each.close()


@pytest.fixture
def browser(request, launch):
    return launch(request.param)


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with live_server(tmp_path_factory.mktemp("server")) as url:
        yield url


@pytest.fixture
def visitor(browser, server):
    """Makes Explorers, each with its own storage. A console error in any fails the test."""
    made = []

    def make(url=server, **context):
        made.append(Explorer(browser, url, **context))
        return made[-1]

    yield make
    for explorer in made:
        explorer.context.close()
    assert [error for explorer in made for error in explorer.errors] == []


@pytest.fixture
def explorer(visitor):
    return visitor()
