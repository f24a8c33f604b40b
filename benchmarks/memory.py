"""The time that memory takes, a model's own aside: names, messages, recall, documents and `ask`."""

from __future__ import annotations

import json
import random
import statistics
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from rapidfuzz import fuzz, process, utils

import hitherto
from adapter_hitherto import Adapter
from report import median_ms, print_table, seconds
from workload import Fact, embed_many, generate, names

SIZE = 100_000

Line = tuple[str, float]


def resolving(folder: Path) -> Iterator[Line]:
    rng = random.Random(0)
    known = names(rng, SIZE)
    misspelt = [f"{name[:-2]}{name[-1]}{name[-2]}" for name in rng.sample(known, 200)]
    with hitherto.open(folder / "store", llm=False, embedder=False) as db:
        rows = ({"name": name} for name in known)
        db.import_table(rows, predicate="listed", label="{name:Person} is listed")
    with hitherto.open(folder / "store", llm=False, embedder=False) as db:
        yield "first resolve after opening", median_ms(db.resolve, ["Anyone"])
        yield "resolve", median_ms(partial(db.resolve, type="Person"), misspelt)
    plain = list(map(utils.default_process, known))
    scan = partial(process.extractOne, choices=plain, scorer=fuzz.WRatio, score_cutoff=90)
    yield "RapidFuzz WRatio over all names", median_ms(scan, map(str.lower, misspelt[:30]))


def remembering(folder: Path) -> Iterator[Line]:
    work = generate(SIZE)
    system = Adapter(folder)
    system.load(work.facts)
    system.close()  # so that Kùzu is no longer being written in the background
    system = Adapter(folder)
    after, again = [], []
    for fact in work.writes[:50]:
        system.write(fact)
        after.append(median_ms(partial(_recall_of, system), [fact]))
        again.append(median_ms(partial(_recall_of, system), [fact]))
    yield "recall right after a write", statistics.median(after)
    yield "the same recall, with no write before it", statistics.median(again)
    system.close()
    with hitherto.open(folder / "store", llm=_model(), embedder=embed_many) as db:
        said = (f"{fact.person} is a member of {fact.object}." for fact in work.writes[50:])
        yield "remember, with a scripted model", median_ms(partial(_remember, db), said)
        questions = [question.text for question in work.searches[:30]]
        calls = db.ask(questions[0]).usage.calls
        yield f"ask, the whole loop of {calls} calls", median_ms(db.ask, questions)


def ingesting(folder: Path) -> Iterator[Line]:
    sentences = [fact.sentence.replace(" at ", " near ") for fact in generate(150_000).facts]
    sentences = [text.replace(" in ", " by ") for text in sentences]
    for pages in (100, 1000):
        (file := folder / f"{pages}.txt").write_text(" ".join(sentences)[: pages * 5800])
        with hitherto.open(folder / str(pages), llm=False, embedder=embed_many) as db:
            taken = seconds(partial(db.ingest, file)) + seconds(db.embed)
            yield f"ingest and embed {db.query('documents')[0].pages:,} pages", 1000 * taken


def _recall_of(system: Adapter, fact: Fact) -> None:
    assert fact.sentence in system.search(fact.sentence, fact.valid_from)


def _remember(db: hitherto.Database, text: str) -> None:
    assert db.remember(text, conversation="benchmark").statements


def _model() -> hitherto.ScriptedLLM:
    def extract(request: Any) -> object:
        text = json.loads(request.messages[1]["content"])["message"]["text"]
        roles = dict(zip(("person", "object"), text[:-1].split(" is a member of "), strict=True))
        return {"statements": [{"quote": text, "says": {"predicate": "member_of", "roles": roles}}]}

    def strategy(request: Any) -> object:
        question = json.loads(request.messages[1]["content"])["question"]
        return {"calls": [{"tool": "recall", "input": question}]}

    return hitherto.ScriptedLLM(
        extract=extract,
        classify={"topic": "people", "hard": True},
        strategy=strategy,
        evaluation={"keep": [1], "enough": True},
        answer={"answer": "This [1].", "citations": [1]},
        judge={"verdict": "accept"},
    )


def main() -> None:
    lines: list[Line] = []
    for measure in (resolving, remembering, ingesting):
        with tempfile.TemporaryDirectory() as folder:
            lines += measure(Path(folder))
    print_table([{"operation": name, "ms": taken} for name, taken in lines])


if __name__ == "__main__":
    main()
