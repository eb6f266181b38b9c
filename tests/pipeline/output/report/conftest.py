import shutil

import pytest
from playwright.sync_api import sync_playwright

import rooflake

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no chromium is on PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture
def show(browser, tmp_path):
    """Open a report from its file. The test fails if the page fetches, logs or pops up anything."""
    path, events, pages = tmp_path / "report.html", [], []

    def open_report(lake, collection=None, **options):
        rooflake.write_report(collection, to=path, lake=lake)
        pages.append(page := browser.new_page(**options))
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.on("request", lambda event: event.url == path.as_uri() or events.append(event))
        page.goto(path.as_uri())
        return page

    yield open_report
    for page in pages:
        page.close()
    assert events == []
