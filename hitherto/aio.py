"""The handle's calls as coroutines. Each runs in a worker thread."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from hitherto.handle.base import connection_of
from hitherto.handle.calls import Calls

P = ParamSpec("P")
T = TypeVar("T")

# A transaction belongs to a thread, so a task that has one open sends every call to that thread.
_threads: ContextVar[dict[object, ThreadPoolExecutor]] = ContextVar("hitherto_threads")


def _awaitable(
    method: Callable[Concatenate[Calls, P], T],
) -> Callable[Concatenate[AsyncDatabase, P], Coroutine[Any, Any, T]]:
    """Make a coroutine method of a handle's call, with the same signature and docstring."""

    @wraps(method)
    async def call(self: AsyncDatabase, /, *args: P.args, **kwargs: P.kwargs) -> T:
        work: Callable[[], T] = partial(getattr(self._database, method.__name__), *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._thread(), work)

    return call


class AsyncDatabase:
    """The calls of `Database` as coroutines, run in worker threads. Get one from `db.aio`."""

    def __init__(self, database: Calls) -> None:
        self._database = database
        self._root = connection_of(database).root

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def space(self, name: str, reads: Sequence[str] = ()) -> AsyncDatabase:
        """Return a handle that writes to one space, and reads that and those in `reads`."""
        return AsyncDatabase(self._database.space(name, reads))

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Self]:
        """Open a transaction: this task's calls inside it are committed together, or not at all."""
        outer = self._thread()
        thread = outer or ThreadPoolExecutor(1)
        token = _threads.set(_threads.get({}) | {self._root: thread})
        stack = ExitStack()
        try:
            try:
                await asyncio.wrap_future(
                    thread.submit(stack.enter_context, self._database.transaction())
                )
                yield self
            except BaseException as error:
                await asyncio.shield(
                    asyncio.wrap_future(thread.submit(stack.__exit__, type(error), error, None))
                )
                raise
            await asyncio.shield(asyncio.wrap_future(thread.submit(stack.close)))
        finally:
            _threads.reset(token)
            if outer is None:
                thread.shutdown(wait=False)

    def _thread(self) -> ThreadPoolExecutor | None:
        """The thread of this task's open transaction on this store, if it has one."""
        return _threads.get({}).get(self._root)

    close = _awaitable(Calls.close)
    run = _awaitable(Calls.run)
    query = _awaitable(Calls.query)
    cypher = _awaitable(Calls.cypher)
    define = _awaitable(Calls.define)
    add = _awaitable(Calls.add)
    find = _awaitable(Calls.find)
    import_table = _awaitable(Calls.import_table)
    import_claims = _awaitable(Calls.import_claims)
    export = _awaitable(Calls.export)
    check = _awaitable(Calls.check)
    backup = _awaitable(Calls.backup)
    resolve = _awaitable(Calls.resolve)
    sweep = _awaitable(Calls.sweep)
    remember = _awaitable(Calls.remember)
    remember_many = _awaitable(Calls.remember_many)
    ingest = _awaitable(Calls.ingest)
    pending = _awaitable(Calls.pending)
    set_aside = _awaitable(Calls.set_aside)
    flush = _awaitable(Calls.flush)
    recall = _awaitable(Calls.recall)
    embed = _awaitable(Calls.embed)
    note = _awaitable(Calls.note)
    roll_back_note = _awaitable(Calls.roll_back_note)
    decay = _awaitable(Calls.decay)
    forget = _awaitable(Calls.forget)
    restore = _awaitable(Calls.restore)
    consolidate = _awaitable(Calls.consolidate)
    merge_notes = _awaitable(Calls.merge_notes)
    prune_notes = _awaitable(Calls.prune_notes)
    ask = _awaitable(Calls.ask)
    feedback = _awaitable(Calls.feedback)
    learn = _awaitable(Calls.learn)
    teach = _awaitable(Calls.teach)
    drop_lesson = _awaitable(Calls.drop_lesson)
    roll_back_playbook = _awaitable(Calls.roll_back_playbook)
    skill = _awaitable(Calls.skill)
    prune_traces = _awaitable(Calls.prune_traces)
