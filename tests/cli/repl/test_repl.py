"""The REPL through a real terminal, as its screen shows it."""

import os
import sys
import time

import pexpect
import pyte
import pytest

import hitherto
from helpers import ROOT


class Screen:
    def __init__(self, store, history):
        self.screen = pyte.Screen(100, 24)
        self.stream = pyte.Stream(self.screen)
        environment = os.environ | {"TERM": "xterm", "HITHERTO_HISTORY": str(history)}
        self.child = pexpect.spawn(
            sys.executable,
            ["-m", "hitherto", "repl", str(store)],
            env={k: v for k, v in environment.items() if k not in ("COLUMNS", "LINES", "NO_COLOR")},
            dimensions=(24, 100),
            encoding="utf-8",
        )
        self.screen.write_process_input = self.child.send
        self.shows("team>")

    def shows(self, *texts):
        return self.until(lambda: all(text in "\n".join(self.screen.display) for text in texts))

    def prompts(self, prompt="team>"):
        return self.until(lambda: self.screen.display[self.screen.cursor.y].strip() == prompt)

    def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, "\n".join(self.screen.display)
            try:
                self.stream.feed(self.child.read_nonblocking(65536, 0.05))
            except pexpect.TIMEOUT:
                continue
        return self

    def type(self, keys):
        self.child.send(keys)
        return self


@pytest.fixture
def repl(tmp_path):
    with hitherto.open(tmp_path / "team") as db:
        db.run((ROOT / "examples/team.hto").read_text())
        db.import_table([{"n": n} for n in range(150)], predicate="seat", label="seat {n:number}")
    screen = Screen(tmp_path / "team", tmp_path / "history")
    yield screen
    screen.child.close(force=True)


def test_completion_highlighting_and_history(repl):
    repl.type("fin\t").shows("team> find").type(" wor\t").shows("find works_at(")
    repl.type("emp\t").shows("works_at(employer: ").type('"gl\t').shows('employer: "Globex"')
    repl.type(") kno\t").shows("known-at").type(" 2023-04").shows("2023-04")
    line = repl.screen.buffer[repl.screen.cursor.y]
    assert (line[6].fg, line[11].fg, line[31].fg) == ("blue", "default", "green")
    repl.type("\r").shows("Dana works at Globex", "1 row in").prompts()
    repl.type("\x1b[A").prompts('team> find works_at(employer: "Globex") known-at 2023-04')


def test_lines_pins_marks_and_bars(repl):
    repl.type("pin as-of 2019-06\r").prompts("team as-of 2019-06>")
    repl.type("find works_at(?p,\r").shows("…").type("?e) return ?p, certain\r")
    repl.shows("~  Dana", "not certain").prompts("team as-of 2019-06>")
    repl.type("unpin\r").prompts().type('timeline "Dana"\r').shows("░█", "█▶", "◆").prompts()
    repl.type("find * as of 2020\r").shows("^^^^^", "write `as-of`").prompts()
    repl.type("\x04").child.expect(pexpect.EOF)
    assert repl.child.wait() == 0


def test_a_rule_on_several_lines_and_a_chart(repl):
    repl.type('rule busy "{p} is busy"\r').shows("…").type("if wor\t").shows("if works_at(")
    repl.type("?p)\rif met(?p)\r\r").shows("done in").prompts()
    repl.type("find bus\t").shows("find busy(").type("?p) as-of each ye\t").shows("each year")
    repl.type(" 2018..2023 return peri\t").shows("return period").type(", cou\t").shows("count(")
    repl.type("?p)\r").shows("0 │", "█", "6 rows in").prompts()


def test_changing_the_ontology(repl):
    repl.type("rename fact wor\t").shows("rename fact works_at").type(" to job\r").prompts()
    repl.type("rename role empl\t").shows("role employer").type(" of j\t").shows("of job")
    repl.type(" to firm\r").prompts().type("schema\r").shows("statements", "{firm:Company}", "150")


def test_paging_and_cancelling(repl):
    repl.type("find seat(?n) return ?n order by ?n\r").shows("19 of 150 rows")
    repl.type(" ").shows("38 of 150 rows").type("q").prompts()
    repl.type("find seat(?a), seat(?b), seat(?c), seat(?d), seat(?e) return count(*)\r")
    repl.shows("count(*)").prompts("")
    time.sleep(0.3)
    repl.type("\x03").shows("cancelled").prompts()
    repl.type("find seat(_) return count(*) as seats\r").shows("seats", "1 row in")


def test_erase_asks_first_and_clears_the_history(repl, tmp_path):
    repl.type('erase "Alex"\r').shows("statements 3", "(yes/no)").type("no\r")
    repl.shows("nothing was erased").prompts()
    assert "Alex" in (tmp_path / "history").read_text()
    repl.type('erase "Alex"\r').prompts("Go ahead? (yes/no)").type("yes\r").shows(
        "done in"
    ).prompts()
    assert "Alex" not in (tmp_path / "history").read_text()
    repl.type('about "Alex"\r').shows('no entity "Alex"')
