"""A real browser on a real server, for the tests of the explorer's page."""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import ROOT, served

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("the explorer's tests need Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def team(empty):
    empty.run('add Person "Dana" as @dana learned 2020' + (ROOT / "examples/team.hto").read_text())
    return empty


@pytest.fixture
def visit(browser, team, tmp_path):
    """Opens a view. The test fails on any error in the page, or request to another address."""
    problems = []
    with ExitStack() as stack:

        def visit(view="", tokens=None, width=1280, url=None, **options):
            if tokens:
                (tmp_path / "tokens.toml").write_text(tokens)
            url = url or stack.enter_context(served(team, tokens and tmp_path / "tokens.toml"))
            page = browser.new_page(viewport={"width": width, "height": 800}, **options)
            stack.enter_context(page)
            page.on("pageerror", problems.append)
            own = (url, f"blob:{url}")
            page.on("request", lambda sent: sent.url.startswith(own) or problems.append(sent.url))
            page.goto(f"{url}/#{view}")
            page.wait_for_selector("body[data-state=drawn]")
            return page

        yield visit
    assert not problems
