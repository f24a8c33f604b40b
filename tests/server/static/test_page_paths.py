"""Everything on the page leads somewhere."""

import csv
import os
import re
import subprocess
import sys

import pytest
from browsing import drawn, enter, holding, residents, run, search, sign_in
from playwright.sync_api import expect

from helpers import until

slow = pytest.mark.slow
TOKENS = '[a]\ntoken = "secret"\nspaces = ["alice", "spare"]\nreads = ["default"]'
RULE = """rule works_with "{a:Person} works with {b:Person}"
    if works_at(?a, ?firm), works_at(?b, ?firm) where ?a != ?b"""


def test_from_the_first_view_to_an_entity_and_a_statements_history(visit):
    page = visit()
    expect(page.locator("#totals")).to_contain_text("5 entities and 5 statements")
    works_at = page.locator("#ontology tr", has_text="works_at").locator(".number")
    expect(works_at).to_have_text(["3", "2", "0"])
    page.locator("#busiest").get_by_role("link", name="Dana").click()
    page.locator("#graph").get_by_text("Dana works at Globex").click()
    for text in "from 2023-03", "from 2023-05", "source payroll", "the start was put back":
        expect(page.locator("#details")).to_contain_text(text)
    page.locator("#participants").get_by_role("link", name="Globex").click()
    expect(page).to_have_title("Globex · Hitherto")


@slow
@pytest.mark.skipif(sys.platform == "win32", reason="its browser is a shell script")
def test_the_demo_opens_its_store_in_the_browser(visit, tmp_path):
    (opener := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/url')
    opener.chmod(0o755)
    command = [sys.executable, "-m", "hitherto", "demo", "--serve"]
    with subprocess.Popen(command, env=os.environ | {"BROWSER": str(opener)}) as demo:
        try:
            until(lambda: (tmp_path / "url").exists() and (tmp_path / "url").read_text(), 90)
            url, _, view = (tmp_path / "url").read_text().strip().partition("/#")
            expect(holding(visit(view, url=url)).first).to_have_text("Dana Whitfield works at Acme")
        finally:
            demo.terminate()


@slow
def test_a_hub_is_filtered_sorted_and_paged(visit, team):
    residents(team, 3431)
    page = visit("entity=rome&order=text")
    cards = page.locator("#graph .sentence")
    expect(cards.first).to_have_text("P 0000 lives in Rome")
    page.get_by_label("Last page").click()
    expect(cards).to_have_text([f"P {n} lives in Rome" for n in range(3420, 3431)])
    page.get_by_label("Filter by words").press_sequentially("999")
    page.get_by_label("Order").select_option("text")
    expect(cards).to_have_text([f"P {n}999 lives in Rome" for n in range(3)])
    page.get_by_label("Filter by words").fill("")
    enter(page, "as-of", "1001-06")
    page.locator("#counts").get_by_text("4 true").click()
    expect(cards).to_have_text([f"P {n}000 lives in Rome" for n in range(4)])


@slow
def test_a_second_entity_opens_beside_the_first(visit):
    page = visit("entity=dana")
    page.get_by_label("Open Alex beside").click()
    expect(page.locator("h1")).to_have_text(["Dana", "Alex"])
    expect(page.locator("#graph")).to_contain_text("Alex lives in Oslo")
    page.get_by_role("link", name="close").first.click()
    expect(page.locator("h1")).to_have_text(["Alex"])


@slow
@pytest.mark.parametrize(
    "query, link, title",
    [
        ("find lives_in(?who)", "Alex", "h1"),
        ("entities", "Alex", "h1"),
        ('find works_at(?who, "Globex") return ?who.id', "dana", "h1"),
        ("find works_at() return id", "globex", "#details h2"),
        ("find lives_in() return text", "Alex lives in Oslo", "#details h2"),
    ],
)
def test_a_name_or_an_id_in_a_result_opens(visit, query, link, title):
    run(page := visit("tab=query"), query)
    page.locator("#answer").get_by_role("link", name=link, exact=True).click()
    expect(page.locator(title)).to_contain_text(re.compile(link, re.IGNORECASE))


@slow
def test_a_long_result_is_paged_wide_and_downloaded(visit, team):
    residents(team, 1301)
    page = visit('tab=query&query=find lives_in(?p, "Rome") order by ?p.name')
    assert page.locator("#answer table").bounding_box()["width"] > 700
    page.get_by_label("Next page").first.click()
    expect(page.locator("#answer td").first).to_have_text("P 0100")
    page.get_by_label("Last page").first.click()
    expect(page.locator("#answer td:first-child")).to_have_text(["P 1300"])
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
    assert [row["p"] for row in rows] == [f"P {n:04}" for n in range(1301)]


@slow
def test_an_error_leads_to_its_place(visit):
    run(page := visit("tab=query"), "find\n works_ta()")
    expect(page.locator("#answer")).to_contain_text("did you mean `works_at`")
    page.get_by_role("button", name="Go to the error").click()
    chosen = "box => box.value.slice(box.selectionStart, box.selectionEnd)"
    assert page.locator("textarea").evaluate(chosen) == "works_ta"


@slow
def test_an_entity_with_nothing_true_shows_its_past(visit, team):
    team.run('add Person "Old" as @old assert lives_in(@old, "Rome") from 1900 until 1950')
    expect(visit("entity=old").locator("#graph .card.ended")).to_contain_text("Old lives in Rome")


@slow
def test_names_are_found_as_people_type_them(visit, team):
    names = {
        "Velazquez": "Nydia Velázquez",
        "Cortez": "Alexandria Ocasio-Cortez",
        "Schiff, Adam": "Adam Schiff",
        "X3": "Nobody Special",
        "太郎": "山田太郎",
    }
    for number, name in enumerate(names.values()):
        team.run(f"add Person $name as @X{number}", name=name)
    page = visit()
    for typed, name in names.items():
        expect(search(page, typed).first).to_contain_text(name)


@slow
def test_namesakes_are_all_told_apart_and_a_merged_entity_comes_once(visit, team):
    for n in range(30):
        team.run(f'add Person "Li Wei" as @li{n} assert lives_in(@li{n}, "Town {n}")')
    team.run('add Person "Dana W." as @dw merge @dw into @dana rename @dana to "Dana Roe"')
    page = visit("entity=dana&entity=dw")
    expect(page.locator("h1")).to_have_text(["Dana Roe"])
    expect(search(page, "Dana")).to_have_text([re.compile(r"Dana Roe.*also Dana, Dana W\.", re.S)])
    options = search(page, "Li Wei")
    page.get_by_role("button", name="Show more of the 30").click()
    expect(options).to_have_count(30)
    assert len(set(options.locator("div").all_inner_texts())) == 30


@slow
def test_a_token_signs_in_lists_its_spaces_and_signs_out(visit):
    sign_in(page := visit(tokens=TOKENS), "wrong")
    expect(page.get_by_role("alert")).to_have_text("The server does not know that token.")
    sign_in(page, "secret")
    spaces = page.get_by_label("Space").locator("option")
    expect(spaces).to_have_text(["alice + default", "alice", "default", "spare"])
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("This server needs a token")).to_be_focused()
    expect(page.locator("body")).not_to_contain_text("works_at")


@slow
def test_a_result_from_a_space_that_is_only_read_opens(visit):
    sign_in(page := visit("tab=query&query=find lives_in(?who)", tokens=TOKENS), "secret")
    page.get_by_role("link", name="Alex lives in Oslo").click()
    expect(page.locator("#details")).to_contain_text("believed since 2022-01-10")
    page.locator("#answer").get_by_role("link", name="Alex", exact=True).click()
    expect(page.locator("#graph")).to_contain_text("Alex works at Acme")


@slow
def test_a_forbidden_space_is_named_as_that(visit):
    sign_in(page := visit("space=bob", tokens=TOKENS), "secret")
    expect(page.locator("main")).to_contain_text('may not use the space "bob"')
    search(page, "Dana")
    expect(page.locator("#found")).to_contain_text('may not use the space "bob"')


@slow
def test_a_series_is_drawn_as_a_chart(visit):
    query = 'find works_at(?p, "Acme") as-of each year 2018..2024 return period, count(?p) as n'
    dots = visit(f"tab=query&query={query}").locator(".chart .dot").all()
    counts = [0, 1, 2, 2, 2, 1, 1]
    assert [d.get_attribute("title") for d in dots] == [
        f"{2018 + i}: {n}" for i, n in enumerate(counts)
    ]
    zero, one, two = (dot.bounding_box()["y"] for dot in dots[:3])
    assert zero - one == pytest.approx(one - two) and zero > one


@slow
@pytest.mark.parametrize("view", ["entity=dana", "tab=query&query=find works_with()"])
def test_a_derived_fact_explains_itself(visit, team, view):
    team.run(RULE)
    (page := visit(view)).get_by_role("link", name="Dana works with Alex").click()
    premises = page.locator("#premises .sentence")
    expect(premises).to_have_text(["Dana works at Acme", "Alex works at Acme"])
    expect(page.locator("#details pre")).to_contain_text("if works_at(?a, ?firm)")
    premises.first.click()
    expect(page.locator("#claims")).to_contain_text("source hr.csv")


@slow
def test_what_changed_between_two_dates(visit):
    page = visit("tab=changes")
    enter(page, "after", "2022")
    enter(page, "through", "2023")
    kinds, sentences = page.locator("#changes strong"), page.locator("#changes li a")
    expect(kinds).to_have_text(["began", "ended"])
    expect(sentences).to_have_text(["Dana works at Globex", "Dana works at Acme"])
    page.get_by_role("link", name="In what we knew").click()
    page.get_by_role("link", name="2 corrected").click()
    expect(page.locator("#changes li", has_text="Globex")).to_contain_text("was: from 2023-03")
    enter(page, "through", "2021")
    expect(drawn(page).locator("#changes")).to_contain_text("2022 does not end before 2021 does")


@slow
def test_traces(visit, team):
    team.ask("Where does Dana work?")
    (page := visit("tab=traces")).get_by_text("Where does Dana work?").click()
    expect(page.locator("#traces")).to_contain_text("cited Dana works at Globex")
