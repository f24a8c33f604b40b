"""Writes, merges, changes of ontology, reopenings and round trips, against a plain model."""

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
NAMES = {"fact": "lives dwells stays", "role": "c city town", "entity": "Person Human Folk"}
spellings = st.integers(0, 2)


class Model:
    def __init__(self):
        self.facts = {}
        self.merged = {}
        self.marriages = {}
        self.visits = {}
        self.pilots = set()

    def root(self, person):
        return self.root(self.merged[person]) if person in self.merged else person

    def married(self, is_symmetric):
        """Each marriage, each way round if it is symmetric, closed by a later one of either."""

        def ways(id):
            a, b = map(self.root, self.marriages[id][:2])
            return {(a, b), (b, a)} if is_symmetric else {(a, b)}

        for id, (_, _, start) in self.marriages.items():
            later = [
                other_start
                for other, (_, _, other_start) in self.marriages.items()
                if other_start > start
                and any(a == c and b != d for a, b in ways(id) for c, d in ways(other))
            ]
            yield from ((id, *way, str(min(later)) if later else None) for way in ways(id))

    def rows(self, is_exclusive):
        for id, (person, city, start, end) in self.facts.items():
            later = [
                other_start
                for other, other_city, other_start, _ in self.facts.values()
                if self.root(other) == self.root(person)
                and other_city != city
                and other_start > start
            ]
            closed = end or (min(later, default=None) if is_exclusive else None)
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
        self.names = {kind: [names.split()[0]] for kind, names in NAMES.items()}
        """Those that each thing has had, the current one last."""
        self.is_exclusive, self.is_symmetric = True, False
        self.is_barred = self.is_adopted = self.has_spare = False
        self.db.run(self.declaration(0) + 'fact wed "{a:Person} wed {b:Person}" one b per a')
        self.db.run("entity Pilot is Person; entity Robot")
        self.db.run("".join(f'add Person "{name}" as @{name} learned 2019;' for name in PEOPLE))

    def name(self, kind, spelling=-1):
        return self.names[kind][spelling % len(self.names[kind])]

    def declaration(self, spelling, is_exclusive=True, is_barred=False):
        fact, role, person = (self.name(kind, spelling) for kind in NAMES)
        rules = f"one {role} per p " * is_exclusive + f'where ?{role}.name != "Bern" ' * is_barred
        return f'fact {fact} "{{p:{person}}} lives in {{{role}:City}}" {rules}'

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
        assert self.db.check() == []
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

    @rule(id=ids, person=people, city=cities, start=starts, spelling=spellings)
    def assert_(self, id, person, city, start, spelling):
        old = self.model.facts.get(id)
        if old and old[1] == city and self.model.root(old[0]) == self.model.root(person):
            person = old[0]
        call = f'{self.name("fact", spelling)}(@{person}, {self.name("role", spelling)}: "{city}")'
        is_allowed = not (self.is_barred and city == "Bern")
        if self.write(f"assert {call} from {start} as #{id}", is_allowed):
            self.model.facts[id] = person, city, start, None

    @rule(kind=st.sampled_from(list(NAMES)), old=spellings, new=spellings)
    def rename(self, kind, old, new):
        name, of = NAMES[kind].split()[new], f"of {self.name('fact', old)}" * (kind == "role")
        self.write(f"rename {kind} {self.name(kind, old)} {of} to {name}")
        self.names[kind].append(name)

    @rule(spelling=spellings, is_exclusive=st.booleans(), is_barred=st.booleans())
    def redeclare(self, spelling, is_exclusive, is_barred):
        fits = not (is_barred and any(fact[1] == "Bern" for fact in self.model.facts.values()))
        if self.write(self.declaration(spelling, is_exclusive, is_barred), fits):
            self.is_exclusive, self.is_barred = is_exclusive, is_barred

    @rule(id=st.sampled_from("wxyz"), a=people, b=people, start=starts)
    def marry(self, id, a, b, start):
        if id in self.model.marriages:
            self.write(f"retract #{id}")
            del self.model.marriages[id]
        else:
            self.write(f"assert wed(@{a}, @{b}) from {start} as #{id}")
            self.model.marriages[id] = a, b, start

    @rule()
    def change_symmetry(self):
        self.is_symmetric = not self.is_symmetric
        clause = "symmetric" * self.is_symmetric
        self.write(f'fact wed "{{a:Person}} wed {{b:Person}}" {clause} one b per a')

    @rule(id=st.sampled_from("uv"), person=people)
    def say_freely(self, id, person):
        self.write(f'assert "{{{person}}} travels" as #{id}')
        if id not in self.model.visits or self.model.root(self.model.visits[id]) != self.model.root(
            person
        ):
            self.model.visits[id] = person

    @rule()
    def adopt(self):
        self.write('fact travels "{who:Person} travels"; adopt travels')
        self.is_adopted = True

    @precondition(lambda self: not self.model.merged)
    @rule(person=people, type=st.sampled_from(["Person", "Pilot", "Robot"]))
    def retype(self, person, type):
        model = self.model
        used = {
            *(f[0] for f in model.facts.values()),
            *(p for m in model.marriages.values() for p in m),
        }
        if type == "Robot":
            if person in used:
                self.write(f"retype @{person} as Robot", False)
        else:
            self.write(f"retype @{person} as {type}")
            (model.pilots.add if type == "Pilot" else model.pilots.discard)(person)

    @rule()
    def declare_or_drop(self):
        self.write("drop fact spare", self.has_spare)
        if self.model.facts:
            self.write(f"drop fact {self.name('fact')}", False)
        self.has_spare = not self.has_spare
        if self.has_spare:
            self.write('fact spare "{x} is spare"')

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
            if self.model.root(person) in self.model.pilots:  # it takes the narrower type
                self.model.pilots.add(self.model.root(into))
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
            assert sorted(table(self.other, query)) == sorted(model.rows(self.is_exclusive))
            rows = table(self.other, f"find wed(?a, ?b) known-at {day} return id, ?a, ?b, valid_to")
            assert sorted(rows) == sorted(model.married(self.is_symmetric))
            query = f'find * known-at {day} where text ~ "travels" return id, text, predicate'
            assert sorted(table(self.other, query)) == [
                (id, f"{model.root(person)} travels", "travels" if self.is_adopted else None)
                for id, person in sorted(model.visits.items())
            ]
            assert table(self.other, f"entities Person known-at {day} return name, type") == [
                (person, "Pilot" if person in model.pilots else self.name("entity"))
                for person in PEOPLE
                if person not in model.merged
            ]

    @invariant()
    def shows_the_current_names(self):
        declared = self.declaration(-1, self.is_exclusive, self.is_barred).strip()
        lines = [line for (line,) in table(self.other, "schema")]
        assert declared in lines and any("spare" in line for line in lines) == self.has_spare


@pytest.mark.hypothesis
@pytest.mark.slow
def test_a_store_agrees_with_the_model(new_store):
    steps = settings(max_examples=settings().max_examples * 2 // 3, stateful_step_count=30)
    run_state_machine_as_test(lambda: Machine(new_store), settings=steps)
