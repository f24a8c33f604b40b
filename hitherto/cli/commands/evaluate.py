"""`hitherto evaluate`: quality, measured on labelled data."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hitherto.cli import options, output
from hitherto.cli.opening import opened
from hitherto.cli.output import Format
from hitherto.progress import Progress

if TYPE_CHECKING:
    from hitherto.evaluation.data import Objects
    from hitherto.evaluation.questions import QuestionSet

app = options.command_group("evaluate", "Measure names, dates, extraction, recall and answers.")

_File = Annotated[Path, typer.Argument(metavar="FILE", help="JSON, or JSON Lines.")]
_Store = Annotated[
    str | None,
    typer.Option("--store", metavar="DB", help="The store that your own questions are about."),
]
_Limit = Annotated[int | None, typer.Option(min=1, metavar="N", help="Use only the first so many.")]


@app.command()
def names(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Folders of AutoFJ tasks, or tables of names."),
    ],
    format: options.Output = Format.table,
) -> None:
    """Precision and recall of entity resolution.

    \b
    Example:
      hitherto evaluate names autofj/ names.csv homonyms.csv
    """
    from hitherto.evaluation.names import evaluate

    with output.progress("resolving") as progress:
        rows = evaluate(paths, progress)
    output.show(rows, format)


@app.command()
def dates(file: _File, format: options.Output = Format.table) -> None:
    """How often a date in words gets the right start.

    \b
    Example:
      hitherto evaluate dates cases.jsonl
    """
    from hitherto.evaluation.dates import evaluate

    output.show(evaluate(file), format)


@app.command()
def extraction(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="Stories, TimeQA's articles, or Text2KGBench files."
        ),
    ],
    ontology: Annotated[
        Path | None,
        typer.Option(metavar="SCRIPT", help="Declarations to use in place of the starter's."),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Use only so many stories, articles or sentences."),
    ] = None,
    format: options.Output = Format.table,
) -> None:
    """The facts and dates that reach the graph, by the model or else offline.

    \b
    Example:
      hitherto evaluate extraction everyday.stories
    """
    from hitherto.evaluation.extraction import evaluate

    with output.progress("extracting") as progress:
        rows = evaluate(files, ontology, limit, progress)
    output.show(rows, format)


@app.command()
def recall(
    file: _File,
    store: _Store = None,
    space: options.Space = None,
    format: options.Output = Format.table,
) -> None:
    """Recall at k: on LoCoMo, on TimeQA's articles as documents, or on your own questions.

    \b
    Example:
      hitherto evaluate recall questions.jsonl --store team.hitherto
    """
    from hitherto.evaluation.articles import chunks
    from hitherto.evaluation.data import Objects
    from hitherto.evaluation.recall import evaluate

    with output.progress("recalling") as progress:
        objects = Objects(file)
        if "paragraphs" in objects.items[0]:
            rows = chunks(objects, progress)
        else:
            rows = evaluate(_question_sets(objects, store, space, progress), progress)
    output.show(rows, format)


@app.command()
def answers(
    file: _File,
    store: _Store = None,
    train: Annotated[
        float,
        typer.Option(
            min=0, max=0.9, metavar="SHARE", help="How much to learn from, and not test on."
        ),
    ] = 0.5,
    limit: _Limit = None,
    space: options.Space = None,
    format: options.Output = Format.table,
) -> None:
    """Accuracy, calls and tokens of `ask`, three ways: on LoCoMo, or on your own questions.

    \b
    Example:
      hitherto evaluate answers questions.jsonl --store team.hitherto
    """
    from hitherto.evaluation.answers import evaluate
    from hitherto.evaluation.data import Objects

    with output.progress("asking") as progress:
        rows = evaluate(
            _question_sets(Objects(file), store, space, progress), train, limit, progress
        )
    output.show(rows, format)


def _question_sets(
    file: Objects, store: str | None, space: str | None, progress: Progress | None
) -> Iterator[QuestionSet]:
    """A file's questions with their stores: LoCoMo's own conversations, or else `--store`."""
    from hitherto.evaluation import questions

    if "qa" in file.items[0]:
        yield from questions.locomo(file, progress)
    elif store is None:
        need = "your own questions need the store that they are about"
        raise typer.BadParameter(need, param_hint="--store")
    else:
        with opened(store, space, read_only=True) as db:
            yield questions.from_file(db, file)
