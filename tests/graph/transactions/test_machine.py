"""Writes, merges, reopenings and round trips through a claims file, against a plain model."""

import copy
import shutil
import tempfile
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import hitherto
from helpers import table

PEOPLE = ("Ann", "Bo", "Cy")
people, cities = st.sampled_from(PEOPLE), st.sampled_from(["Oslo", "Rome", "Bern"])
starts, ids = st.integers(2000, 2004), st.sampled_from("pqrs")


class Model:
    def __init__(self):
        self.facts = {}
        self.merged = {}

    def root(self, person):
        return self.root(self.merged[person]) if person in self.merged else person

    def rows(self):
        for id, (person, city, start, end) in self.facts.items():
            later = [
                other_start
                for other, other_city, other_start, _ in self.facts.values()
                if self.root(other) == self.root(person)
                and other_city != city
                and other_start > start
            ]
            closed = end or min(later, default=None)
            yield id, self.root(person), city, str(start), closed and str(closed)


class Machine(RuleBasedStateMachine):
    """A store in PostgreSQL is written and read through two handles, as if by two processes."""

    def __init__(self, new_store):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.new_store, self.store = new_store, new_store()
        self.open()
        self.model, self.past = Model(), {}
        self.today = date(2020, 1, 1)
        self.db.run('fact lives "{p:Person} lives in {c:City}" one c per p')
        self.db.run("".join(f'add Person "{name}" as @{name} learned 2019;' for name in PEOPLE))

    def open(self):
        is_shared = self.store.startswith("postgresql:")
        self.db = hitherto.open(self.store)
        self.other = hitherto.open(self.store + "&application_name=other" * is_shared)

    def close(self):
        self.db.close()
        self.other.close()

    @rule()
    def change_places(self):
        self.db, self.other = self.other, self.db

    def teardown(self):
        self.close()
        shutil.rmtree(self.folder)

    def write(self, script, allowed=True):
        self.past[self.today] = copy.deepcopy(self.model)
        self.today += timedelta(1)
        if allowed:
            self.db.run(f"{script} learned {self.today}")
        else:
            with pytest.raises(hitherto.Error):
                self.db.run(f"{script} learned {self.today}")
        return allowed

    @rule(id=ids, person=people, city=cities, start=starts)
    def assert_(self, id, person, city, start):
        old = self.model.facts.get(id)
        if old and old[1] == city and self.model.root(old[0]) == self.model.root(person):
            person = old[0]
        self.write(f'assert lives(@{person}, "{city}") from {start} as #{id}')
        self.model.facts[id] = person, city, start, None

    @rule(id=ids, start=starts)
    def correct(self, id, start):
        old = self.model.facts.get(id)
        if self.write(f"correct #{id} from {start}", old and start <= (old[3] or start)):
            self.model.facts[id] = *old[:2], start, old[3]

    @rule(id=ids, end=st.integers(2002, 2006))
    def end(self, id, end):
        old = self.model.facts.get(id)
        if self.write(f"end #{id} on {end}", old and old[2] <= end):
            self.model.facts[id] = *old[:3], end

    @rule(id=ids)
    def retract(self, id):
        if self.write(f"retract #{id}", id in self.model.facts):
            del self.model.facts[id]

    @rule(person=people, into=people)
    def merge(self, person, into):
        if self.model.root(person) != self.model.root(into):
            self.write(f"merge @{person} into @{into}")
            self.model.merged[self.model.root(person)] = into

    @rule(person=people)
    def unmerge(self, person):
        if self.write(f"unmerge @{person}", person in self.model.merged):
            del self.model.merged[person]

    @precondition(lambda self: self.model.facts)
    @rule(how=st.sampled_from(["reopen", "lose the index", "export and import", "copy"]))
    def restart(self, how):
        self.db.export(self.folder / "claims.jsonl")
        if how in ("export and import", "copy"):
            self.store = self.new_store()
        if how == "copy":
            self.db.backup(self.store)
        self.close()
        for index in Path(self.store).rglob("index.sqlite") if how == "lose the index" else ():
            index.unlink()
        self.open()
        self.db.import_claims(self.folder / "claims.jsonl")

    @invariant()
    def agrees_now_and_at_every_past_time(self):
        for day, model in {**self.past, self.today: self.model}.items():
            query = f"find lives(?p, ?c) known-at {day} return id, ?p, ?c, valid_from, valid_to"
            assert sorted(table(self.other, query)) == sorted(model.rows())


@pytest.mark.hypothesis
def test_a_store_agrees_with_the_model(new_store):
    steps = settings(max_examples=settings().max_examples * 2 // 3, stateful_step_count=30)
    run_state_machine_as_test(lambda: Machine(new_store), settings=steps)
