"""Fixtures that drive the Chromium on the PATH, as its headless shell if that is installed."""

import pytest
from playwright.sync_api import sync_playwright
from programs import headless_chrome

pytest.register_assert_rewrite("pages")

from pages import CONTEXT, launch_options  # noqa: E402


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def chromium(playwright):
    browser = playwright.chromium.launch(**launch_options() | {"executable_path": headless_chrome()})
    yield browser
    browser.close()


@pytest.fixture
def new_tab(chromium):
    """Opens a tab in a browser profile of its own. It takes the options of Playwright's `new_context`."""
    contexts = []

    def open_tab(**options):
        contexts.append(chromium.new_context(**CONTEXT | options))
        return contexts[-1].new_page()

    yield open_tab
    for context in contexts:
        context.close()


@pytest.fixture
def tab(new_tab):
    return new_tab()
