"""The exclusive rule against a model that reads `exclusive-rules.md` word for word."""

from datetime import date, timedelta
from typing import NamedTuple

from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import table

LONG_AGO, NEVER = -1000, 1000


def day(number):
    return date(2020, 1, 1) + timedelta(number)


# Each period, with its first and last instant. Day n starts at 2n, and 2n + 1 is its close.
PERIODS = {str(day(n)): (2 * n, 2 * n + 1) for n in (1, 3, 7, 9, 14, 16, 20)}
PERIODS |= {"2020-W02": (10, 23), "2020-W03": (24, 37), "2020-01": (0, 61), "2019-12": (-62, -1)}


class Job(NamedTuple):
    id: str
    firm: str
    start: str | None
    ended: bool
    """It is asserted `until 2021`."""
    learned: int

    @property
    def anchor(self):
        if self.start:
            return PERIODS[self.start]
        return None if self.ended else (2 * self.learned, 2 * self.learned)

    def closes(self, earlier):
        if not self.anchor or earlier.ended or self.firm == earlier.firm:
            return False
        (first, last), own = self.anchor, earlier.anchor[1]
        contains = self.start and first <= own <= last
        return own < first or (contains and not earlier.start and self.learned > earlier.learned)

    def successor(self, jobs):
        closers = [job for job in jobs if job.closes(self)]
        return min(closers, key=lambda job: (*job.anchor, job.learned, job.id), default=None)

    def row(self, jobs):
        if successor := self.successor(jobs):
            return self.id, self.start, successor.start, "superseded"
        return self.id, self.start, *(("2021", "until") if self.ended else (None, None))

    def script(self):
        start, end = f"from {self.start}" * bool(self.start), "until 2021" * self.ended
        return f'assert works_at("Ann", "{self.firm}") {start} {end} as #{self.id}'


@st.composite
def careers(draw):
    """Jobs, and the days on which some of them are retracted."""
    details = st.tuples(
        st.sampled_from(["Acme", "Globex", "Initech"]),
        st.sampled_from([None, None, None, None, *PERIODS]),
        st.sampled_from([False] * 5 + [True]),
        st.integers(0, 20),
    )
    drawn = draw(st.lists(details, min_size=3, max_size=12))
    jobs = [Job(f"j{number:02d}", *own) for number, own in enumerate(drawn)]
    retracted = draw(st.lists(st.sampled_from(jobs), unique=True, max_size=3))
    return jobs, {job: job.learned + draw(st.integers(1, 6)) for job in retracted}


@settings(max_examples=3 * settings().max_examples)
@given(careers())
def test_each_open_fact_is_closed_by_its_successor_at_every_past_time(fresh_space, career):
    jobs, retracted = career
    db = fresh_space()
    script = [f"{job.script()} learned {day(job.learned)}" for job in jobs]
    script += [f"retract #{job.id} learned {day(when)}" for job, when in retracted.items()]
    db.run("\n".join(script))
    for today in {*(job.learned for job in jobs), *retracted.values()}:
        known = [job for job in jobs if job.learned <= today < retracted.get(job, NEVER)]
        found = table(db, f"find * known-at {day(today)} return id, valid_from, valid_to, ended")
        assert sorted(found) == [job.row(known) for job in known]

        # An undated job began after the anchors of those that it closed.
        for job in (job for job in known if not job.start and job.anchor):
            closed = [old.anchor[1] for old in known if old.successor(known) == job]
            began_after = max(closed, default=LONG_AGO)
            query = f"find * as-of $day known-at {day(today)} where id = $id"
            for close in {max(began_after // 2, 0) + n for n in (-1, 0, 1)} & {*range(job.learned)}:
                possible = bool(db.query(query, day=day(close), id=job.id))
                assert possible == (2 * close + 1 > began_after), (job, close)


@settings(max_examples=2 * settings().max_examples)
@given(
    st.lists(
        st.tuples(
            st.permutations("ABCD").map(lambda people: people[:2]),
            st.sampled_from([None, None, *PERIODS]),
            st.integers(0, 20),
        ),
        min_size=3,
        max_size=9,
    ),
    st.sets(st.integers(0, 8), max_size=2),
)
def test_a_marriage_is_closed_by_the_next_one_of_either_spouse(fresh_space, marriages, retracted):
    db = fresh_space()
    db.run('fact wed "{a} wed {b}" symmetric one b per a')
    known = []
    for number, ((a, b), start, learned) in enumerate(marriages):
        job = Job(f"j{number}", frozenset([a, b]), start, False, learned)
        clauses = f"{f'from {start}' * bool(start)} as #{job.id} learned {day(learned)}"
        db.run(f'assert wed("{a}", "{b}") {clauses}')
        if number in retracted:
            db.run(f"retract #{job.id}")
        else:
            known.append(job)
    assert sorted(table(db, "find * return id, valid_from, valid_to, ended")) == [
        job.row([other for other in known if other.firm & job.firm]) for job in known
    ]
