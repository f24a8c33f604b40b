"""The page never shows one thing in a control and another in the picture."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import quote

import pytest
from browsing import box, drawn, enter, hold, holding, residents, run, search, slider, thumb
from playwright.sync_api import expect

from hitherto.graph.reading.view import View

slow = pytest.mark.slow
SLOW_QUERY = "find lives_in(?a), lives_in(?b), lives_in(?c) where ?a < ?b return count(?c)"


def test_the_two_clocks_change_the_picture_and_the_url(visit):
    page = visit("entity=dana&as-of=2023-04-01")
    expect(holding(page)).to_have_text(["Dana works at Acme"])
    enter(page, "known-at", "2023-04-15")
    expect(holding(page)).to_have_text(["Dana works at Globex"])
    slider(page, "known-at").press("Home")
    expect(page.locator("#counts")).to_contain_text("0 statements known")
    page.reload()
    expect(page.locator("#counts")).to_contain_text("0 statements known")
    assert box(page, "known-at").input_value() == thumb(page, "known-at") < "2022-01-10"


@slow
@pytest.mark.parametrize("key", ["Enter", "Tab"])
@pytest.mark.parametrize("typed, day", [("2021-02-03", "2021-02-03"), ("1850", "1850-12-31")])
def test_a_typed_date_moves_the_thumb(visit, key, typed, day):
    enter(page := visit("entity=dana"), "as-of", typed, key)
    page.wait_for_url(f"**as-of={typed}*")
    assert thumb(page, "as-of") == day
    expect(holding(page)).to_have_text(["Dana works at Acme"] if day > "2019" else [])


@slow
def test_a_drag_by_touch_replaces_a_typed_date_and_is_one_step(visit):
    page = visit("entity=dana&as-of=2025", has_touch=True)
    box(page, "as-of").fill("2024-01-01")
    track, touch = slider(page, "as-of").bounding_box(), page.context.new_cdp_session(page)
    for kind, share in ("Start", 0.6), ("Move", 0.5), ("Move", 0.4), ("Move", 0.3), ("End", 0):
        point = {"x": track["x"] + share * track["width"], "y": track["y"] + 15}
        points = [point] if share else []
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    expect(holding(page)).to_have_text(["Dana works at Acme"])
    expect(box(page, "as-of")).to_have_value(day := thumb(page, "as-of"))
    assert "2020" < day < "2023"
    page.wait_for_url(f"**as-of={day}*")
    page.go_back()
    expect(box(page, "as-of")).to_have_value("2025")


@slow
def test_back_gives_the_date_before_even_in_a_box_that_is_being_typed_in(visit):
    page = visit("entity=dana&as-of=2021")
    enter(page, "as-of", "2024")
    page.wait_for_url("**as-of=2024*")
    box(page, "as-of").fill("1999")
    page.go_back()
    expect(box(page, "as-of")).to_have_value("2021")
    expect(holding(page)).to_have_text(["Dana works at Acme"])
    assert thumb(page, "as-of") == "2021-12-31"


@slow
def test_a_mistyped_date_is_marked_and_the_url_keeps_the_last_good_view(visit):
    enter(page := visit("entity=dana&as-of=2021"), "as-of", "2021-13")
    expect(box(page, "as-of")).to_have_attribute("aria-invalid", "true")
    expect(page.get_by_role("alert")).to_contain_text("Still showing 2021")
    page.reload()
    expect(holding(page)).to_have_text(["Dana works at Acme"])
    page.goto(page.url.replace("2021", "soonish"))
    expect(box(page, "as-of")).to_have_attribute("aria-invalid", "true")
    expect(page.locator("main")).to_contain_text("soonish")
    expect(page.locator("#graph")).to_have_count(0)


@slow
def test_an_arrow_key_steps_a_day(visit):
    page = visit("entity=dana&as-of=2023-04")
    for key, day in ("Right", "05-01"), ("Left", "04-30"), ("Left", "04-29"):
        slider(page, "as-of").press(f"Arrow{key}")
        expect(box(page, "as-of")).to_have_value(f"2023-{day}")
    expect(slider(page, "as-of")).to_be_focused()


@slow
def test_a_slow_query_clears_the_last_answer_and_can_be_cancelled(visit, team, monkeypatch):
    residents(team, 1000)
    page = visit("tab=query&query=find works_at()")
    stopped, check_time = [], View.check_time

    def watched(view):
        try:
            check_time(view)
        except Exception as error:
            stopped.append(str(error))
            raise

    monkeypatch.setattr(View, "check_time", watched)
    run(page, SLOW_QUERY)
    expect(page.locator("#answer")).to_contain_text("Waiting for the server")
    expect(page.locator("#answer table")).to_have_count(0)
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#answer")).to_have_text(re.compile(r"^\s*Cancelled"))
    for _ in range(200):
        page.wait_for_timeout(0 if stopped else 50)
    assert stopped == ["this was cancelled"]
    page.go_back()
    expect(page.locator("#answer table")).to_contain_text("Dana works at Acme")
    expect(page.get_by_label("Query", exact=True)).to_have_value("find works_at()")


@slow
def test_a_late_reply_never_lands_under_a_later_question(visit):
    held = hold(page := visit("tab=query"), "query")
    run(page, "find works_at()")
    run(page, "find lives_in()")
    expect(page.locator("#answer")).to_contain_text("Waiting for the server")
    for route in reversed(held):
        route.continue_()
    expect(page.locator("#answer table")).to_contain_text("Alex lives in Oslo")
    page.get_by_label("Query", exact=True).fill("find met()")
    expect(page.locator("#query")).to_contain_text("The answer below is to the query as it was")
    expect(page.locator("#answer")).not_to_contain_text("works at")


@slow
def test_another_space_clears_the_answer(visit, team):
    team.space("other").run('assert lives_in("Bo", "Rome")')
    held = hold(page := visit("tab=query&query=find lives_in()"), "query")
    page.get_by_label("Space").select_option("other")
    expect(page.locator("#answer")).to_contain_text("Waiting for the server")
    expect(page.locator("#answer")).not_to_contain_text("Alex")
    held[0].continue_()
    expect(page.locator("#answer")).to_contain_text("Bo lives in Rome")


@contextmanager
def serving(store, port=0):
    command = [sys.executable, "-m", "hitherto", "serve", str(store), "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server, server.stderr.readline().split()[-1]
        finally:
            server.kill()


@slow
@pytest.mark.skipif(sys.platform == "win32", reason="it pauses a process")
def test_a_paused_or_stopped_server_is_named_and_tried_again(visit, team, tmp_path):
    team.backup(store := tmp_path / "copy")
    with serving(store) as (server, url):
        page = visit("entity=dana", url=url)
        server.send_signal(signal.SIGSTOP)
        slider(page, "as-of").press("Home")
        expect(page.locator("main")).to_contain_text("Waiting for the server")
        expect(page.locator("main [aria-busy=true]")).to_have_css("opacity", "0.4")
        server.send_signal(signal.SIGCONT)
        expect(page.locator("#counts")).to_contain_text("0 true")
    page.get_by_role("button", name="True at: now").click()
    expect(page.locator("main")).to_contain_text("The server cannot be reached")
    expect(page.locator("#graph")).to_have_count(0)
    search(page, "Dana")
    expect(page.locator("#found")).to_contain_text("The server cannot be reached")
    with serving(store, url.rpartition(":")[2]):
        expect(holding(page).first).to_have_text("Dana works at Globex")


@slow
def test_what_is_not_actual_or_only_possible_is_told_apart(visit, team):
    statuses = "planned", "cancelled", "hypothetical", "negated"
    for status in statuses:
        team.run(f'assert lives_in("Dana", "{status}") from 2020 status {status}')
    page = visit("entity=dana&as-of=2023-05-15")
    expect(page.locator("#counts a")).to_have_text(
        ["7 statements known", "0 true", "2 possibly true", "1 not yet"]
        + [f"1 {status}" for status in statuses]
    )
    for part in "#graph", "#timeline":
        for status in statuses:
            expect(page.locator(f"{part} a.{status} .tag")).to_have_text(status)
        expect(page.locator(f"{part} a.possibly .tag")).to_have_text(["possibly true"] * 2)
    expect(page.get_by_text("excludes another: one employer per person")).to_have_count(2)


@slow
def test_enter_opens_the_result_for_what_was_typed(visit):
    page = visit("entity=dana")
    expect(search(page, "Acme")).to_have_count(1)
    search(page, "")
    page.keyboard.press("Enter")
    expect(drawn(page)).to_have_title("Dana · Hitherto")
    expect(search(page, "Acme")).to_have_count(1)
    held = hold(page, "search")
    page.get_by_role("combobox", name="Find an entity").fill("Globex")
    page.keyboard.press("Enter")
    expect(page.locator("#found")).to_contain_text("Waiting for the server")
    for route in held:
        route.continue_()
    expect(page).to_have_title("Globex · Hitherto")


@slow
def test_many_versions_are_paged_and_a_skipped_claim_says_why(visit, team):
    team.run('assert lives_in("Dana", "Rome") from 1000 learned 2020 as #home')
    team.run("".join(f"correct #home from {1001 + n} learned {stamp(n)};" for n in range(209)))
    page = visit("statement=home")
    expect(page.locator("#details .tag")).to_have_text("true")
    expect(page.locator("#versions")).to_contain_text("1\N{EN DASH}10 of 210")
    expect(page.locator("#versions .card").first).to_contain_text("from 1209")
    page.locator("#versions").get_by_label("Last page").click()
    expect(page.locator("#versions .card").last).to_contain_text("from 1000")
    team.run("retract #home learned 2021-01-01T03:27:30Z")
    [reason] = team.query("why #home where skipped != null return skipped")[0]
    page.reload()
    expect(page.locator("#claims .skipped")).to_contain_text(f"Skipped: {reason}")
    expect(page.locator("#details .tag")).to_contain_text("retracted")


def stamp(minutes):
    return f"2021-01-01T{minutes // 60:02}:{minutes % 60:02}:00Z"


@slow
@pytest.mark.parametrize(
    "view, cause",
    [
        ("entity=nobody", 'There is no entity @nobody in the space "default"'),
        ("statement=nothing", "there is no statement #nothing"),
        ("statement=globex&known-at=2022", "not yet known at 2022. It was learned on 2023-03-20"),
        ("entity=dana&known-at=2019", "It was not yet known at 2019"),
        ("space=void", "No statement or entity has been written yet"),
    ],
)
def test_an_empty_view_gives_its_real_cause(visit, view, cause):
    expect(visit(view).locator("body")).to_contain_text(cause)


@slow
def test_a_query_follows_the_sliders_unless_it_has_its_own_clause(visit):
    query = 'find works_at("Dana", ?e) {} return ?e'
    page = visit(f"tab=query&query={quote(query.format(''))}")
    cells, clauses = page.locator("#answer td"), page.locator("#clauses")
    expect(clauses).to_have_text("2 rows of any time, as known now")
    enter(page, "as-of", "2023-04-01")
    expect(cells).to_have_text(["Acme"])
    enter(page, "known-at", "2023-04-15")
    expect(cells).to_have_text(["Globex"])
    expect(clauses).to_contain_text("as-of 2023-04-01 (from the slider), known-at 2023-04-15 (from")
    run(page, query.format("as-of 2020"))
    expect(cells).to_have_text(["Acme"])
    expect(clauses).to_contain_text("as-of 2020 (its own clause)")
    expect(page.locator("#as-of")).to_contain_text("Not used")
