"""A real browser for the tests of pages: the system's Chromium, driven by Playwright."""

import os
import shutil

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")


@pytest.fixture(scope="session")
def browser():
    chromium = next(filter(None, map(shutil.which, NAMES)), None)
    if not chromium:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("Chromium is not on PATH; install it to test the pages")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as opened:
        yield opened
