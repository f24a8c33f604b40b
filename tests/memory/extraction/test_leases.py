"""A pending message goes to a model once, however many workers flush."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import hitherto
from helpers import python
from hitherto.memory.extraction import leases

NOTHING = '{"statements": []}'


def leave_pending(store, count):
    def fail(*_):
        raise hitherto.ModelError("it is down")

    with hitherto.open(store, llm=hitherto.ScriptedLLM(extract=fail)) as db:
        db.remember_many([{"text": f"Remark {n}.", "id": f"m{n}"} for n in range(count)])
        assert len(db.pending()) == count


def test_workers_extract_each_message_once_however_long_it_takes(new_store, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.9)
    leave_pending(store := new_store(), 4)
    calls, barrier = Counter(), threading.Barrier(3)

    def reply(_):
        calls[threading.get_ident()] += 1
        time.sleep(0.4)
        return NOTHING

    def flush(db):
        barrier.wait()
        assert not any(report.pending for report in db.flush())
        return db.pending()

    with ExitStack() as stack, ThreadPoolExecutor(3) as threads:
        names = [store + f"&application_name={n}" * ("://" in store) for n in range(3)]
        model = hitherto.ScriptedLLM(extract=reply)
        workers = [stack.enter_context(hitherto.open(name, llm=model)) for name in names]
        assert list(threads.map(flush, workers)) == [[], [], []]
    assert calls.total() == 4


def test_a_dead_workers_messages_are_taken_up(url):
    leave_pending(url, 2)
    script = """
from hitherto.memory.extraction import leases
leases.LEASE_SECONDS = 1
hitherto.open(sys.argv[1], llm=hitherto.ScriptedLLM(extract=lambda *_: os._exit(9))).flush()"""
    python(script, url, status=9)
    with hitherto.open(url, llm=hitherto.ScriptedLLM(extract=lambda *_: NOTHING)) as db:
        assert [report.pending for report in db.flush()] == [False, False] and db.pending() == []
