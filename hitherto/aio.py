"""The handle's calls as coroutines. Each runs in a worker thread."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from hitherto.database import Database

P = ParamSpec("P")
T = TypeVar("T")

# A transaction belongs to a thread, so a task that has one open sends every call to that thread.
_threads: ContextVar[dict[object, ThreadPoolExecutor]] = ContextVar("hitherto_threads")


def _awaitable(
    method: Callable[Concatenate[Database, P], T],
) -> Callable[Concatenate[AsyncDatabase, P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call(self: AsyncDatabase, /, *args: P.args, **kwargs: P.kwargs) -> T:
        work: Callable[[], T] = partial(getattr(self._database, method.__name__), *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._thread(), work)

    return call


class AsyncDatabase:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._root = database._root

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def space(self, name: str, reads: Sequence[str] = ()) -> AsyncDatabase:
        return self._database.space(name, reads).aio

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Self]:
        """This task's calls inside it are committed together, or not at all."""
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
        return _threads.get({}).get(self._root)

    close = _awaitable(Database.close)
    run = _awaitable(Database.run)
    query = _awaitable(Database.query)
    cypher = _awaitable(Database.cypher)
    define = _awaitable(Database.define)
    add = _awaitable(Database.add)
    find = _awaitable(Database.find)
    import_table = _awaitable(Database.import_table)
    import_claims = _awaitable(Database.import_claims)
    export = _awaitable(Database.export)
    check = _awaitable(Database.check)
    backup = _awaitable(Database.backup)
    resolve = _awaitable(Database.resolve)
    sweep = _awaitable(Database.sweep)
    remember = _awaitable(Database.remember)
    remember_many = _awaitable(Database.remember_many)
    ingest = _awaitable(Database.ingest)
    pending = _awaitable(Database.pending)
    set_aside = _awaitable(Database.set_aside)
    flush = _awaitable(Database.flush)
    recall = _awaitable(Database.recall)
    embed = _awaitable(Database.embed)
    note = _awaitable(Database.note)
    roll_back_note = _awaitable(Database.roll_back_note)
    decay = _awaitable(Database.decay)
    forget = _awaitable(Database.forget)
    restore = _awaitable(Database.restore)
    consolidate = _awaitable(Database.consolidate)
    merge_notes = _awaitable(Database.merge_notes)
    prune_notes = _awaitable(Database.prune_notes)
    ask = _awaitable(Database.ask)
    feedback = _awaitable(Database.feedback)
    learn = _awaitable(Database.learn)
    teach = _awaitable(Database.teach)
    drop_lesson = _awaitable(Database.drop_lesson)
    roll_back_playbook = _awaitable(Database.roll_back_playbook)
    skill = _awaitable(Database.skill)
    prune_traces = _awaitable(Database.prune_traces)
