"""Extraction, on whichever kind of labelled file it is given."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from hitherto.errors import FileError
from hitherto.evaluation import articles, stories, triples
from hitherto.evaluation.data import Objects
from hitherto.files import decode, read_bytes
from hitherto.progress import Progress
from hitherto.results.rows import Rows


def evaluate(
    paths: Sequence[Path], ontology: Path | None, limit: int | None, progress: Progress | None
) -> Rows:
    """Score extraction on stories, TimeQA's articles or Text2KGBench, as the first file shows.

    `ontology` is a script that is run before each story or article.
    """
    script = decode(ontology.name, read_bytes(ontology)) if ontology else ""
    first, *others = paths
    text = decode(first.name, read_bytes(first))
    is_stories = first.suffix == ".stories" or stories.TITLE.search(text)
    if not is_stories and "relations" in Objects(first).items[0]:
        if ontology:
            raise FileError(f"{first.name} brings its own ontology", "leave `--ontology` out")
        return triples.evaluate(list(map(Objects, paths)), limit, progress)
    if others:
        raise FileError("only Text2KGBench files can be scored together", "give one file")
    if not is_stories:
        return articles.extraction(Objects(first), script, limit, progress)
    if not stories.TITLE.search(text):
        raise FileError(
            f"{first.name} has no story", "start each with a line such as `== a new job`"
        )
    return stories.evaluate(first.name, text, script, limit, progress)
