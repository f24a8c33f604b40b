"""What an application waits for: background extraction for many users, and a filtered recall."""

from __future__ import annotations

import argparse
import importlib.util
import json
import statistics
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import hitherto
from report import print_table, seconds
from workload import Fact, embed_many, generate

USERS, CONCURRENCY = 12, 8
APPS, TURNS = 10, 20
QUESTIONS = 60
MOST_FOR_MEM0 = 5000

_REPLY = {"statements": [{"subject": "I", "predicate": "works_at", "object": "Acme"}]}


class _SlowModel(BaseHTTPRequestHandler):
    """An endpoint that takes a second, and always finds one job."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(1)
        message = {"role": "assistant", "content": json.dumps(_REPLY)}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

    def log_message(self, *_: object) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def slow_model() -> Iterator[str]:
    with _Server(("127.0.0.1", 0), _SlowModel) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def bare_calls(url: str) -> None:
    import openai  # not before, so that a new process pays for it

    client = openai.OpenAI(base_url=url, api_key="none")
    with ThreadPoolExecutor(CONCURRENCY) as threads:
        list(
            threads.map(
                lambda _: client.chat.completions.create(model="m", messages=[]), range(USERS)
            )
        )


def extract_for_users(db: hitherto.Database, one_space: bool) -> None:
    users = [db.space("all" if one_space else f"user {n}") for n in range(USERS)]
    for n, user in enumerate(users):
        user.remember("I work at Acme.", speaker=f"Person {n}", conversation=f"{n}", wait=False)
    for user in users:
        assert not user.flush()
    assert sum(len(db.space(name).query("find works_at(_, _)")) for name in db.spaces()) == USERS


def waited(store: Path, url: str, one_space: bool = False, background: bool = False) -> float:
    llm = hitherto.LLM("m", url, concurrency=CONCURRENCY)
    with hitherto.open(store, llm=llm, embedder=False, background=background) as db:
        return seconds(partial(extract_for_users, db, one_space))


def in_a_new_process(work: Callable[[], float]) -> float:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work).result()


def extraction(folder: Path) -> None:
    with slow_model() as url:
        waited(folder / "warm-up", url)
        first = partial(waited, folder / "first", url)
        first_of_a_service = partial(waited, folder / "service", url, background=True)
        rows = {
            "a space each": waited(folder / "apart", url),
            "all in one space": waited(folder / "together", url, one_space=True),
            "a new process, with `background=True`": in_a_new_process(first_of_a_service),
            "a new process, without it": in_a_new_process(first),
            "the bare calls, on eight threads": seconds(partial(bare_calls, url)),
        }
    print_table([{"twelve users": name, "seconds": f"{s:.2f}"} for name, s in rows.items()])


def metadata_of(number: int) -> dict[str, Any]:
    return {"app": f"app {number % APPS}", "half": number % 2, "product": "chat"}


def filters_for(number: int) -> dict[str, dict[str, Any]]:
    """Filters that keep the message with a number. Each differs from the one before it."""
    own = metadata_of(number)
    return {
        "none": {},
        "keeps all": {"where": {"product": ["chat", number]}},
        "keeps half": {"where": {"half": own["half"]}},
        "keeps a tenth": {"where": {"app": own["app"]}},
        "one conversation": {"conversation": f"c{number // TURNS}"},
    }


def medians(search: Callable[..., list[str]], facts: list[Fact]) -> dict[str, float]:
    """Milliseconds for each filter. They take turns, so that the machine's drift falls on all."""
    times: dict[str, list[float]] = defaultdict(list)
    right: Counter[str] = Counter()
    for number in range(0, len(facts), len(facts) // QUESTIONS + 1):
        filters = list(filters_for(number).items())
        shift = number % len(filters)  # the first to ask a question reads its rows for the rest
        for name, given in filters[shift:] + filters[:shift]:
            started = time.perf_counter()
            found = search(facts[number].sentence, **given)
            times[name].append(1000 * (time.perf_counter() - started))
            right[name] += any(facts[number].person in text for text in found)
    assert min(right.values()) > 0.8 * len(times["none"]), right
    return {name: statistics.median(times[name]) for name in filters_for(0)}


def recall_with_hitherto(folder: Path, facts: list[Fact]) -> dict[str, float]:
    with hitherto.open(folder, llm=False, embedder=embed_many) as db:
        db.remember_many(
            {"text": fact.sentence, "conversation": f"c{n // TURNS}", "metadata": metadata_of(n)}
            for n, fact in enumerate(facts)
        )
        db.embed()
    with hitherto.open(folder, llm=False, embedder=embed_many) as db:
        return medians(lambda text, **given: [h.text for h in db.recall(text, **given).hits], facts)


def recall_with_mem0(folder: Path, facts: list[Fact]) -> dict[str, float]:
    from adapter_mem0 import Adapter

    system = Adapter(folder)
    for n, fact in enumerate(facts):
        own = {"run_id": f"c{n // TURNS}", "metadata": metadata_of(n)}
        system._memory.add(fact.sentence, user_id="all", infer=False, **own)

    def search(text: str, where: Any = None, conversation: str | None = None) -> list[str]:
        wanted = {k: v[0] if isinstance(v, list) else v for k, v in (where or {}).items()}
        wanted |= {"user_id": "all"} | ({"run_id": conversation} if conversation else {})
        found = system._memory.search(text, filters=wanted, top_k=10)
        return [item["memory"] for item in found["results"]]

    try:
        return medians(search, facts)
    finally:
        system.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[500, 5000, 50_000])
    sizes, rows = parser.parse_args().sizes, list[dict[str, object]]()
    with tempfile.TemporaryDirectory() as name:
        extraction(folder := Path(name))
        for size in sizes:
            facts = generate(size).facts
            systems = {"Hitherto": recall_with_hitherto}
            if size <= MOST_FOR_MEM0 and importlib.util.find_spec("mem0"):
                systems["Mem0"] = recall_with_mem0
            for system, measure in systems.items():
                (own := folder / f"{system} {size}").mkdir()
                times = {name: f"{ms:.1f}" for name, ms in measure(own, facts).items()}
                rows.append({"system": system, "messages": size, **times})
    print_table(rows)


if __name__ == "__main__":
    main()
