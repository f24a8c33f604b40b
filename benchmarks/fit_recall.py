"""Fit the weights of recall's signals on a LoCoMo file, and print them for `weights.py`.

The loss is the cross-entropy of a softmax over each question's candidates, with an L2 penalty.
Each conversation is also scored with weights that were fitted on the others alone.
"""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hitherto.evaluation.data import Objects
from hitherto.evaluation.questions import locomo
from hitherto.handle.base import connection_of
from hitherto.memory.recall.ranking import Ranking
from hitherto.memory.recall.weights import CHOSEN
from hitherto.ontology.time.clauses import When
from report import print_table

_KS = (5, 10, 20)
_PENALTY = 0.002
_OWN_WORDS = ("words", "nearby words", "words of the sitting")


class Case(NamedTuple):
    conversation: int
    signals: Any
    wanted: Any


def gathered(path: Path) -> tuple[list[str], list[Case]]:
    names, cases = [], []
    for number, (db, questions, only) in enumerate(locomo(Objects(path), None)):
        for question in (question for question in questions if question.evidence):
            ranking = Ranking(connection_of(db).memory, When(), question.text, only)
            ranking.prepare()
            with ranking.opened() as (view, index):
                if found := ranking.signals(view, index, max(_KS)):
                    values = found[0].values
                    names = [name for name in values if name not in CHOSEN]
                    rows: list[Any] = index.rows(found[0].numbers.tolist())
                    wanted = np.array([row.body.id in question.evidence for row in rows])
                    cases.append(
                        Case(
                            number,
                            np.stack([values[name] for name in names], 1),
                            wanted / wanted.sum(),
                        )
                    )
    return names, cases


def fitted(cases: list[Case]) -> Any:
    """By Newton's method."""
    weights = np.zeros(cases[0].signals.shape[1])
    for _ in range(12):
        gradient = _PENALTY * len(cases) * weights
        hessian = _PENALTY * len(cases) * np.eye(len(weights))
        for _, signals, wanted in cases:
            shares = np.exp((scores := signals @ weights) - scores.max())
            shares /= shares.sum()
            centred = signals - shares @ signals
            gradient += (shares - wanted) @ signals
            hessian += centred.T @ (centred * shares[:, None])
        step = np.linalg.solve(hessian, gradient)
        weights -= step / max(1, np.abs(step).max())
    return weights


def recalled(cases: list[Case], weights: Any) -> list[list[float]]:
    ranked = (case.wanted[np.argsort(-case.signals @ weights)] for case in cases)
    return [[wanted[:k].sum() for k in _KS] for wanted in ranked]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    path, table = parser.parse_args().locomo, []
    for name, embedder in (("WITH_MEANING", "local"), ("WITHOUT_MEANING", "none")):
        os.environ["HITHERTO_EMBEDDER"] = embedder
        names, cases = gathered(path)
        weights = dict(zip(names, fitted(cases), strict=True))
        scale = sum(weights[signal] for signal in _OWN_WORDS)  # the best match in words scores 1
        print(name, "=", {signal: round(float(w / scale), 3) for signal, w in weights.items()})
        held_out = []
        for left in {case.conversation for case in cases}:
            others = fitted([case for case in cases if case.conversation != left])
            held_out += recalled([case for case in cases if case.conversation == left], others)
        table.append(
            {"held out": name}
            | {
                f"top {k}": f"{share:.1%}"
                for k, share in zip(_KS, np.mean(held_out, 0), strict=True)
            }
        )
    print_table(table)


if __name__ == "__main__":
    main()
