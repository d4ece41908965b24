import pytest

from tests.browser.support import CHROMIUM, Explorer, chromium, live_server


# Playwright holds this thread's event loop, so it must be gone before other folders' tests run.
@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        pytest.skip("not installed: chromium")
    with chromium() as running:
        yield running


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory):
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
