"""The page can be read: wide and narrow, in both themes, in any script, and by keyboard."""

import re
from itertools import combinations

import pytest
from browsing import drawn, residents, search
from playwright.sync_api import expect

slow = pytest.mark.slow

# The text that is too small, or has too little contrast with what is behind it.
UNREADABLE = """() => {
    const light = colour => {
        const [r, g, b] = colour.match(/[\\d.]+/g).map(n => n / 255)
            .map(n => n <= 0.04045 ? n / 12.92 : ((n + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const behind = element => {
        const colour = getComputedStyle(element).backgroundColor;
        return colour.startsWith("rgba") ? behind(element.parentElement) : colour;
    };
    const hasText = one => [...one.childNodes].some(n => n.nodeType === 3 && n.data.trim());
    return [...document.body.querySelectorAll("*")].filter(hasText).filter(element => {
        const { color, fontSize } = getComputedStyle(element);
        const ratio = light(color) / light(behind(element));
        return Math.max(ratio, 1 / ratio) < 4.5 || parseFloat(fontSize) < 12;
    }).map(element => element.outerHTML);
}"""
BOXES = "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"


def test_a_name_stays_text(visit, team):
    name = "<img src=x onerror=alert(1)>"
    team.run('assert lives_in("Dana", $name) as #odd source $name because $name', name=name)
    page = visit("entity=dana&statement=odd")
    search(page, "<img")
    for part in "#details", "#graph", "#timeline", "#found":
        expect(page.locator(part)).to_contain_text(name)
    expect(page.locator("img")).to_have_count(1)


@slow
@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_page_is_readable_and_fits(visit, team, theme, width):
    team.run('assert lives_in("Dana", "Rome") from 2020 status planned')
    page = visit(width=width, color_scheme=theme)
    paper = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
    assert (paper == "rgb(255, 255, 255)") == (theme == "light")
    for view in (
        "tab=overview",
        "entity=dana&as-of=2023-05-15&statement=globex",
        "entity=dana&entity=nobody",
        "tab=query&query=find works_at(?who) as-of 2023-05-15",
        "tab=query&query=find works_at() as-of each year 2018.. return period, count(*)",
        "tab=changes&after=2000",
    ):
        page.goto(f"{page.url.partition('#')[0]}#{view}")
        assert drawn(page).evaluate(UNREADABLE) == [], view
        assert page.evaluate("document.documentElement.scrollWidth") <= width, view


@slow
@pytest.mark.parametrize("width", [1280, 390])
def test_no_node_covers_another(visit, team, width):
    residents(team, 16)
    guests = [f"Guest {n}" for n in range(50)]
    team.run('assert met($guests, "Rome") on 2020 as #party', guests=guests)
    for name in "W" * 200, "山田太郎" * 30, "A very long name " * 12:
        team.run('assert lives_in($name, "Rome") from 2000', name=name)
    page = visit("entity=rome", width=width)
    boxes = page.locator("#graph [data-node]").evaluate_all(BOXES)
    assert len(boxes) == 1 + 20 + 19 + 4
    for a, b in combinations(boxes, 2):
        assert (
            a["right"] <= b["x"]
            or b["right"] <= a["x"]
            or a["bottom"] <= b["y"]
            or b["bottom"] <= a["y"]
        )
    assert max(box["right"] for box in boxes) == pytest.approx(width, abs=width / 10)
    spills = "nodes => nodes.filter(node => node.scrollWidth > node.clientWidth + 1).length"
    assert page.locator("#graph [data-node]").evaluate_all(spills) == 0
    assert page.evaluate(UNREADABLE) == []
    page.get_by_role("link", name="and 46 others").click()
    expect(page.locator("#participants a")).to_have_count(51)


@slow
def test_a_sentence_keeps_the_order_of_its_label(visit, team):
    team.run('fact visits "{a:Person} מבקרת את {b:Place}"')
    team.run('add Person "דנה" as @d assert lives_in(@d, "חיפה") assert visits("Ann", "חיפה")')
    team.run("assert lives_in($name, $place)", name="Evil\u202eRoe", place="חיפה")
    page = visit()
    search(page, "חיפה").first.click()
    for start, is_left_to_right in ("דנה", True), ("Ann", False), (r"Evil\u202eRoe", True):
        sentence = page.locator("#graph .sentence", has_text=start)
        expect(sentence).to_have_count(1)
        first, second = sentence.locator("bdi bdi").evaluate_all(BOXES)
        assert (first["x"] < second["x"]) == is_left_to_right
    assert "\u202e" not in page.locator("body").inner_text()


@slow
def test_a_narrow_page_shows_whole_rows_and_opens_details_in_view(visit):
    page = visit("entity=dana", width=390, has_touch=True)
    cut = "nodes => nodes.filter(node => node.scrollHeight > node.clientHeight + 1).length"
    assert page.locator("#timeline, #timeline .row").evaluate_all(cut) == 0
    row = page.locator("#timeline .sentence", has_text="Dana works at Globex")
    assert row.bounding_box()["width"] > 100
    row.tap()
    expect(page.locator("#details h2")).to_be_in_viewport()
    expect(page.locator("#versions .card").first).to_be_in_viewport()


@slow
def test_it_can_be_used_by_keyboard_alone(visit, team):
    team.run('assert works_at("Dana", "Acme Two") from 2010 until 2011')
    page = visit()
    options = search(page, "Acme")
    for key in "ArrowDown", "ArrowDown", "ArrowUp", "ArrowDown":
        page.keyboard.press(key)
    expect(options.nth(1)).to_have_attribute("aria-selected", "true")
    page.keyboard.press("Enter")
    expect(page).to_have_title("Acme Two · Hitherto")
    expect(page.locator("main")).to_be_focused()
    card = page.locator("#graph .card")
    for _ in range(12):
        if not card.evaluate("card => card === document.activeElement"):
            page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#details")).to_be_focused()
    page.keyboard.press("Escape")
    expect(card).to_be_focused()
    expect(page).not_to_have_url(re.compile("statement="))
