"""The explorer, in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import ROOT, served

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="the explorer's tests need Chromium")
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def team(empty):
    empty.run('add Person "Dana" as @dana learned 2020' + (ROOT / "examples/team.hto").read_text())
    return empty


@pytest.fixture
def visit(browser, team):
    """Fails the test on any error in the page, and on any request to another address."""
    problems = []
    with served(team) as url, browser.new_page() as page:
        page.on("pageerror", problems.append)
        page.on("request", lambda sent: sent.url.startswith(url) or problems.append(sent.url))

        def visit(view):
            page.goto(f"{url}/#{view}")
            page.wait_for_selector("body[data-drawn]")
            return page

        yield visit
    assert not problems


def holding(page):
    return page.locator("#timeline .row:not(.no) span")


def click_node(page, label):
    script = """label => document.querySelector("#graph")._cyreg.cy.nodes()
        .filter(node => node.data("label") === label)[0].renderedPosition()"""
    page.locator("#graph").click(position=page.evaluate(script, label))


def test_the_sliders_change_the_picture_and_the_url(visit):
    page = visit("entity=dana&as-of=2023-04-01")
    expect(holding(page)).to_have_text(["Dana works at Acme"])
    page.fill("#known-at [type=text]", "2023-04-15")
    page.keyboard.press("Enter")
    expect(holding(page)).to_have_text(["Dana works at Globex"])
    page.get_by_role("slider", name="true at").fill("300")
    expect(holding(page)).to_have_text(["Dana works at Acme"])
    page.get_by_role("slider", name="known at").fill("0")
    expect(holding(page)).to_have_count(0)
    page.wait_for_url("**known-at=2021*")
    page.reload()
    expect(page.locator("#details")).to_contain_text("0 statements known")


def test_a_click_opens_an_entity_or_a_statements_history(visit):
    page = visit("entity=dana")
    click_node(page, "Dana works at Globex")
    for text in ("from 2023-03", "from 2023-05", "source payroll", "the start was put back"):
        expect(page.locator("#details")).to_contain_text(text)
    click_node(page, "Alex")
    expect(page.locator("#timeline")).to_contain_text("Alex lives in Oslo")


def test_search_and_the_query_box(visit):
    page = visit("tab=query")
    page.fill("#query textarea", "find works_ta()")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#answer")).to_contain_text("did you mean `works_at`")
    page.fill("#query textarea", "find lives_in()")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#answer table")).to_contain_text("Alex lives in Oslo")
    page.fill("#name", "glob")
    page.click("#found button")
    expect(page).to_have_title("Globex · Hitherto")


def test_traces(visit, team):
    team.ask("Where does Dana work?")
    page = visit("tab=traces")
    page.get_by_text("Where does Dana work?").click()
    expect(page.locator("#traces")).to_contain_text("cited Dana works at Globex")


def test_a_name_stays_text(visit, team):
    name = "<img src=x onerror=alert(1)>"
    team.run('assert lives_in("Dana", $name) as #odd source $name because $name', name=name)
    page = visit("entity=dana&statement=odd")
    page.fill("#name", "<img")
    for part in ("#details", "#timeline", "#found"):
        expect(page.locator(part)).to_contain_text(name)
    expect(page.locator("img")).to_have_count(1)


def test_a_hub_shows_some_and_says_so(visit, team):
    team.run('add Place "Rome" as @rome')
    team.import_table(
        [{"person": f"P {n}", "place": "Rome"} for n in range(2000)], predicate="lives_in"
    )
    expect(visit("entity=rome").locator("#details")).to_contain_text("The picture has 40 of them")


def test_it_asks_for_a_token(browser, team, tmp_path):
    (tokens := tmp_path / "tokens.toml").write_text('[a]\ntoken = "secret"')
    with served(team, tokens) as url, browser.new_page() as page:
        page.goto(f"{url}/#entity=dana")
        page.fill("#login input", "secret")
        page.keyboard.press("Enter")
        expect(page).to_have_title("Dana · Hitherto")
