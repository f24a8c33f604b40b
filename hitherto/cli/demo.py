"""`hitherto demo`: the main job, step by step. Every result is computed as it is shown."""

from __future__ import annotations

import sys
from collections.abc import Callable

from rich.console import Console
from rich.text import Text

from hitherto.cli.drawing import Drawing
from hitherto.database import Database

_ONTOLOGY = (
    'fact works_at "{person:Person} works at {employer:Company}" one employer per person',
    'fact lives_in "{person:Person} lives in {place:Place}" one place per person',
)
_RULE = """rule works_with "{a:Person} works with {b:Person}"
    if works_at(?a, ?firm), works_at(?b, ?firm) where ?a != ?b"""
PERSON, DAY = "Dana Whitfield", "2023-04-01"
_QUESTION = f'find works_at("{PERSON}", ?employer) as-of {DAY}'
_COLUMNS = "\n    return ?employer, valid_from, valid_to"


def tour(db: Database, interactive: bool) -> None:
    """Show each step of the demo on a store. If `interactive`, wait for Enter between steps."""
    guide = _Guide(db)
    for number, (title, step) in enumerate(_STEPS, 1):
        guide.console.rule(Text(f"{number}/{len(_STEPS)}  {title}", "bold"), align="left")
        step(guide)
        guide.console.print()
        if interactive and number < len(_STEPS):
            guide.console.print("Enter to go on", style="dim", end="")
            sys.stdin.readline()


class _Guide:
    """Does things to the demo's store, and prints them as if they had been typed."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self.console = Console(highlight=False, markup=False, soft_wrap=True)

    def say(self, text: str) -> None:
        """Print a line of narration."""
        self.console.print(text)

    def write(self, script: str) -> None:
        """Print a script, and run it."""
        self._echo(script)
        self.db.run(script)

    def ask(self, query: str) -> None:
        """Print a query, and draw its result."""
        self.console.print()
        self._echo(query)
        Drawing(self.db.query(query), query.startswith("timeline"), self.console).print()

    def remember(self, at: str, speaker: str, text: str) -> None:
        """Print a message, remember it, and print the statements that it gave."""
        self.console.print(f'{at}  {speaker}: "{text}"', style="cyan")
        report = self.db.remember(text, speaker=speaker, at=at, id=f"chat-{at}")
        for notice in report.notices:
            self.console.print(f"  {notice}", style="yellow")
        for statement in report.statements:
            [row] = self.db.query("find * as ?s where ?s = $s return valid_from", s=statement)
            self.say(f"  → {statement}" + (f", from {row.valid_from}" if row.valid_from else ""))

    def _echo(self, text: str) -> None:
        self.console.print(f"> {text}", style="cyan")


def _declare(guide: _Guide) -> None:
    guide.say("One label gives the validation, the wording and the query's signature.")
    for declaration in _ONTOLOGY:
        guide.write(declaration)


def _remember(guide: _Guide) -> None:
    guide.say("With no model, the labels are the patterns. Dates keep their precision.")
    guide.remember("2022-01-10", "HR", "Dana Whitfield has worked at Acme since 2019.")
    guide.remember("2022-06-01", "Dana Whitfield", "I moved to Oslo last March. Lovely weather!")


def _misspell(guide: _Guide) -> None:
    guide.say("A person has one employer at a time, so the new job closes the old one.")
    guide.remember("2023-03-20", "HR", "Dana Whitfeild joined Globex in March 2023.")
    guide.ask('timeline "Dana Whitfield"')


def _correct(guide: _Guide) -> None:
    guide.say("In June we learn that she only started in May. Nothing is overwritten.")
    job = 'works_at("Dana Whitfield", "Globex")'
    guide.write(f'correct {job} from 2023-05 learned 2023-06-01 source "payroll"')
    guide.ask(f"why {job} return claim, text, learned_at, source")


def _ask(guide: _Guide) -> None:
    guide.say("Where did Dana work on 1 April 2023? That depends on when you ask.")
    for known_at in ("2023-02-01", "2023-04-15", "today"):
        guide.ask(f"{_QUESTION} known-at {known_at}{_COLUMNS}")


def _derive(guide: _Guide) -> None:
    guide.say("A rule derives facts for any date, and says what they rest on.")
    guide.remember("2023-07-03", "HR", "Alex Moreau has worked at Globex since 2021.")
    guide.write(_RULE)
    guide.ask(f'why works_with("{PERSON}", _) as-of 2024 return derives, text')


def _recall(guide: _Guide) -> None:
    guide.say("An agent gets dated, cited text for its prompt, as it was known on any day.")
    question = "Where does Dana work?"
    for known_at in ("2022-12-31", "2023-04-15"):
        guide.console.print(f'\ndb.recall("{question}", k=3, known_at="{known_at}")', style="cyan")
        guide.say(guide.db.recall(question, k=3, known_at=known_at).context)


_STEPS: list[tuple[str, Callable[[_Guide], None]]] = [
    ("Declare what can be said", _declare),
    ("Sentences go in", _remember),
    ("A misspelt name finds its entity", _misspell),
    ("A correction arrives late", _correct),
    ("One question, three states of knowledge", _ask),
    ("A rule joins facts through time", _derive),
    ("Recall, at a point in time", _recall),
]
