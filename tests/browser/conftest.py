"""One server and one Chromium for all browser tests, and pages that watch for trouble."""

import os
from functools import cache

import pytest
from playwright.sync_api import Error, expect

from benchmarks import driver

PATIENCE = 90_000  # ms; other tests share the processor, and only a failure waits this long
expect.set_options(PATIENCE)
NO_BROWSER = (
    "No browser: put `chromium` on the PATH, or run `.venv/bin/playwright install --with-deps "
    "chromium`."
)


@cache
def browser_starts():
    try:
        with driver.chromium():
            return True
    except Error:
        return False


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Skipped here and not in the fixture, all the tests share one line of the summary."""
    if "browser" in item.fixturenames and not browser_starts():
        if os.environ.get("CI"):
            pytest.fail(NO_BROWSER, pytrace=False)
        pytest.skip(NO_BROWSER)


@pytest.fixture(scope="session")
def server_home(tmp_path_factory):
    """The server's FEWSIGHT_HOME."""
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="session")
def server(server_home):
    """The address of a running `fewsight`."""
    with driver.serving(env={"FEWSIGHT_HOME": str(server_home)}) as address:
        yield address


@pytest.fixture(scope="session")
def browser():
    with driver.chromium() as browser:
        yield browser


@pytest.fixture
def new_page(browser, server):
    """Opens pages, with Playwright's context options; `page.goto("/classify")` is relative.

    The test fails if a page logs an error or asks another host for anything.
    """
    contexts, trouble = [], []

    def open_page(base_url=server, **options):
        # Without a GPU, animations would take the processor from what the page is waiting for.
        usual = {"viewport": driver.LAPTOP, "reduced_motion": "reduce"}
        context = browser.new_context(base_url=base_url, **usual | options)
        context.set_default_timeout(PATIENCE)
        contexts.append(context)
        page = context.new_page()
        driver.watch(page, base_url, trouble)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []


@pytest.fixture
def page(new_page):
    return new_page()
