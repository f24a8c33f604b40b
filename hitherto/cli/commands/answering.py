"""The commands that answer questions, and learn from feedback."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from hitherto.cli import options, output
from hitherto.cli.opening import opened
from hitherto.errors import counted
from hitherto.handle.base import connection_of
from hitherto.ontology.time.clauses import When
from hitherto.results.rows import printable

if TYPE_CHECKING:
    from hitherto.results.memory import Learned


class AskMode(StrEnum):
    """The choices of `ask --mode`."""

    auto = "auto"
    fast = "fast"
    loop = "loop"


def ask(
    store: options.StoreName,
    question: Annotated[str, typer.Argument(metavar="TEXT", help="The question.")],
    mode: Annotated[
        AskMode, typer.Option(help="One retrieval, the loop, or as the question needs.")
    ] = AskMode.auto,
    max_steps: Annotated[int, typer.Option(min=1, help="The most rounds of the loop.")] = 6,
    max_tokens: Annotated[int, typer.Option(min=1, help="The most tokens to spend.")] = 40_000,
    where: options.Where = None,
    conversation: options.Conversation = None,
    asked_by: options.AskedBy = None,
    as_of: options.AsOf = None,
    valid_during: options.ValidDuring = None,
    known_at: options.KnownAt = None,
    learned_after: options.LearnedAfter = None,
    recorded_at: options.RecordedAt = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Keep no trace.")] = False,
    space: options.Space = None,
    reads: options.Reads = None,
) -> None:
    """Answer a question with citations; with no model, show the evidence.

    \b
    Example:
      hitherto ask team.hitherto "Where did Dana work in 2022?"
    """
    times, narrowing = options.times(locals()), options.narrowing(locals())
    with (
        output.progress("asking") as progress,
        opened(store, space, reads, existing=True, read_only=read_only) as db,
    ):
        if progress:  # embedding may be long, and this shows it
            connection_of(db).run("recall $q limit 0", {"q": question}, When(), progress=progress)
        answer = db.ask(
            question,
            mode=mode.value,
            max_steps=max_steps,
            max_tokens=max_tokens,
            **times,
            **narrowing,
        )
    output.text(answer.text)
    for number, hit in enumerate(answer.citations if answer.answered else (), 1):
        output.text(printable(f"[{number}] {hit.text[:200]} ({hit.id})"))
    output.notices(answer.notices)
    output.summary(f"trace {answer.trace_id or 'not kept'}", answer.usage)
    if answer.error:
        output.failure(answer.error)
        raise typer.Exit(1)


def feedback(
    store: options.StoreName,
    trace: Annotated[str, typer.Argument(metavar="TRACE", help="The id that `ask` printed.")],
    correct: Annotated[
        bool, typer.Option("--correct/--wrong", help="Whether the answer was right.")
    ],
    comment: Annotated[str, typer.Option(metavar="TEXT", help="Why.")] = "",
    learn: Annotated[bool, typer.Option("--learn", help="Draw lessons from it now.")] = False,
    space: options.Space = None,
) -> None:
    """Say whether an answer was right.

    \b
    Example:
      hitherto feedback team.hitherto t3f9a --wrong --comment "She had moved by then."
    """
    with opened(store, space, existing=True) as db:
        learned = db.feedback(trace, correct, comment, learn=learn)
    if learned:
        _report(learned)


def learn(store: options.StoreName, space: options.Space = None) -> None:
    """Draw lessons from all the feedback that has not been learned from. It needs a model.

    \b
    Example:
      hitherto learn team.hitherto
    """
    with output.progress("learning") as progress, opened(store, space, existing=True) as db:
        learned = db.learn(progress=progress)
    _report(learned)


def _report(learned: Learned) -> None:
    output.text("\n".join(map(printable, learned.edits)))
    output.notices(learned.notices)
    output.summary(f"learned from {counted(learned.traces, 'trace')}", learned.usage)
