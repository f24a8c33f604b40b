"""Which background job runs next: many at once, and in order within each conversation."""

from __future__ import annotations

import heapq
import itertools
import threading
import time
from collections import Counter, OrderedDict, deque
from collections.abc import Collection, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Protocol


class Job(Protocol):
    """Some work in one space, which is done in turns."""

    space: str
    keys: Collection[Hashable]
    """It starts only when every earlier job of its space that has one of these is done."""
    pool: Hashable
    width: int
    """So many of the jobs of one pool run at once."""

    def turn(self) -> float | None:
        """Do a part. Returns the seconds until the next turn, or None if it is done."""

    def close(self) -> None:
        """Let go of what it has not done."""


@dataclass(eq=False)
class _Ticket:
    """A place in line: of a job, or of a caller who does the work itself."""

    space: str
    keys: set[tuple[str, Hashable]]
    job: Job | None
    is_done: bool = False
    is_started: bool = False


class Scheduler:
    """Runs jobs on threads that last only while there is something to do.

    A job goes to the back of its pool's line after each turn, so a long one holds no other up.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._lines: dict[tuple[str, Hashable], OrderedDict[_Ticket, None]] = {}
        self._tickets: dict[str, dict[_Ticket, None]] = {}
        self._ready: dict[Hashable, deque[_Ticket]] = {}
        self._workers: Counter[Hashable] = Counter()
        self._active: Counter[str] = Counter()
        """By space, the jobs that are running, or wait only for a thread."""
        self._resting: list[tuple[float, int, _Ticket]] = []
        self._order = itertools.count()
        self._has_alarm = self._is_closed = False

    def submit(self, job: Job, delay: float = 0) -> None:
        """Put a job in line, to start no sooner than in so many seconds."""
        with self._changed:
            if self._is_closed:
                job.close()
                return
            ticket = self._enter(job.space, job.keys, job)
            ticket.is_started = bool(delay)
            if delay:
                self._rest(ticket, delay)
            else:
                self._start_if_first(ticket)

    @contextmanager
    def holding(
        self, space: str, keys: Collection[Hashable], after: Collection[Hashable]
    ) -> Iterator[None]:
        """Keep later jobs with these keys back, while the caller does such work itself.

        It first waits for the jobs that have one of the keys in `after`.
        """
        with self._changed:
            earlier = [t for key in after for t in self._lines.get((space, key), ()) if t.job]
            ticket = self._enter(space, keys, None)
        try:
            self._wait_for(space, earlier)
            yield
        finally:
            with self._changed:
                self._leave(ticket)

    def wait(self, space: str) -> None:
        """Wait for the jobs that a space has now, but not for one that rests after a failure."""
        with self._changed:
            self._wait_for(space, [ticket for ticket in self._tickets.get(space, ()) if ticket.job])

    def jobs(self, space: str) -> list[Job]:
        """A space's jobs that are not done."""
        with self._changed:
            return [ticket.job for ticket in self._tickets.get(space, ()) if ticket.job]

    def wake(self, jobs: Collection[Job]) -> None:
        """End the rest of some jobs."""
        with self._changed:
            self._resting = sorted((0 if t.job in jobs else at, n, t) for at, n, t in self._resting)
            self._changed.notify_all()

    def close(self) -> None:
        """Give up every job. A turn that is under way runs to its end."""
        with self._changed:
            self._is_closed = True
            for space in self._tickets:
                for job in self.jobs(space):
                    job.close()
            self._changed.notify_all()

    def _wait_for(self, space: str, tickets: list[_Ticket]) -> None:
        def is_over() -> bool:
            while tickets and tickets[-1].is_done:
                tickets.pop()
            return not (tickets and self._active[space]) or self._is_closed

        with self._changed:
            self._changed.wait_for(is_over)

    def _enter(self, space: str, keys: Collection[Hashable], job: Job | None) -> _Ticket:
        ticket = _Ticket(space, {(space, key) for key in keys}, job)
        self._tickets.setdefault(space, {})[ticket] = None
        for key in ticket.keys:
            self._lines.setdefault(key, OrderedDict())[ticket] = None
        return ticket

    def _leave(self, ticket: _Ticket) -> None:
        """Take a ticket out of its lines, and start those that are then first."""
        ticket.is_done = True
        del self._tickets[ticket.space][ticket]
        if not self._tickets[ticket.space]:
            del self._tickets[ticket.space]
        for key in ticket.keys:
            del self._lines[key][ticket]
        for key in ticket.keys:
            if line := self._lines[key]:
                self._start_if_first(next(iter(line)))
            else:
                del self._lines[key]
        self._changed.notify_all()

    def _start_if_first(self, ticket: _Ticket) -> None:
        if ticket.job and not ticket.is_started:
            ticket.is_started = all(next(iter(self._lines[k])) is ticket for k in ticket.keys)
            if ticket.is_started:
                self._make_ready(ticket)

    def _make_ready(self, ticket: _Ticket) -> None:
        """Put a job at the back of its pool's line, and add a thread if the pool has room."""
        assert ticket.job
        pool = ticket.job.pool
        self._active[ticket.space] += 1
        self._ready.setdefault(pool, deque()).append(ticket)
        if self._workers[pool] < ticket.job.width:
            with suppress(RuntimeError):  # Python is exiting, and a thread that runs will take it
                name = "hitherto-extraction"
                threading.Thread(target=self._work, args=[pool], name=name, daemon=False).start()
                self._workers[pool] += 1

    def _rest(self, ticket: _Ticket, seconds: float) -> None:
        heapq.heappush(self._resting, (time.monotonic() + seconds, next(self._order), ticket))
        self._changed.notify_all()
        if not self._has_alarm:
            with suppress(RuntimeError):  # Python is exiting
                threading.Thread(target=self._alarm, name="hitherto-retry", daemon=True).start()
                self._has_alarm = True

    def _alarm(self) -> None:
        """Make each resting job ready when its time has come."""
        with self._changed:
            while self._resting and not self._is_closed:
                if (seconds := self._resting[0][0] - time.monotonic()) > 0:
                    self._changed.wait(seconds)
                else:
                    self._make_ready(heapq.heappop(self._resting)[2])
            self._has_alarm = False

    def _work(self, pool: Hashable) -> None:
        while ticket := self._next(pool):
            assert ticket.job
            seconds = None
            try:
                seconds = ticket.job.turn()
            finally:
                self._after_turn(ticket, seconds)

    def _next(self, pool: Hashable) -> _Ticket | None:
        """The next job of a pool; or None, and then the calling thread is no longer the pool's."""
        with self._changed:
            if self._ready.get(pool) and not self._is_closed:
                return self._ready[pool].popleft()
            self._workers -= Counter([pool])
            if not self._workers[pool]:
                self._ready.pop(pool, None)
            return None

    def _after_turn(self, ticket: _Ticket, seconds: float | None) -> None:
        with self._changed:
            self._active[ticket.space] -= 1
            if seconds is None:
                self._leave(ticket)
            elif seconds:
                self._rest(ticket, seconds)
            else:
                self._make_ready(ticket)
            if not self._active[ticket.space]:
                del self._active[ticket.space]
