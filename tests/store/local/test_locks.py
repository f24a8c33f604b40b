"""Locks by name: sharing, order, deadlocks, and turning the excess away."""

import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

import hitherto
from hitherto.store.local import locks
from hitherto.store.port import Aborted


@pytest.fixture
def table():
    return locks.LockTable()


@pytest.fixture
def waiting(table):
    """Asks for a lock on another thread, and gives the future once the request is queued."""
    with ThreadPoolExecutor(9) as pool:

        def waiting(owner, name, exclusive=True):
            future = pool.submit(table.acquire, owner, name, exclusive)
            while owner not in table._awaited and not future.done():
                time.sleep(0.001)
            return future

        yield waiting


def test_one_who_would_share_waits_behind_one_who_would_not_until_the_holder_stalls(
    table, waiting, monkeypatch
):
    monkeypatch.setattr(locks, "STALLED", 99)
    table.acquire("a", "x", exclusive=False)
    alone, sharing = waiting("b", "x"), waiting("c", "x", exclusive=False)
    assert not alone.done() and not sharing.done()
    monkeypatch.setattr(locks, "STALLED", 0)
    sharing.result(30)
    table.release("a"), table.release("c")
    alone.result(30)
    table.release("b")
    assert not table.is_taken("x")


def test_one_of_two_who_deadlock_is_refused(table, waiting):
    table.acquire("a", "x", True), table.acquire("b", "y", True)
    requests = {waiting("a", "y"): "a", waiting("b", "x"): "b"}
    [refused], [other] = wait(requests, 30, "FIRST_COMPLETED")
    assert isinstance(refused.exception(), Aborted)
    table.release(requests[refused])
    other.result(30)


def test_only_the_excess_behind_a_stalled_holder_is_refused(table, waiting, monkeypatch):
    monkeypatch.setattr(locks, "MOST_WAITING", 2)
    monkeypatch.setattr(locks, "STALLED", 99)
    table.acquire("holder", "x", True)
    futures = [waiting(number, "x") for number in range(4)]
    assert not wait(futures, 0.25).done
    monkeypatch.setattr(locks, "STALLED", 0)
    assert all(isinstance(future.exception(30), hitherto.BusyError) for future in futures[2:])
    for before, future in zip(("holder", 0), futures, strict=False):
        table.release(before)
        future.result(30)
