"""The syntax tree. Its kinds are the rule names of `grammar.lark`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from hitherto.errors import Place
from hitherto.ontology.time.clauses import TIME_CLAUSES, VALIDITY_CLAUSES

Span = tuple[int, int]
_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True, slots=True)
class Node:
    """A term, a pattern, a condition or a clause.

    A leaf has `text`, with quotes and escapes resolved; any other node has `children`.
    """

    kind: str
    text: str = ""
    children: tuple[Node, ...] = ()
    span: Span = field(default=(0, 0), compare=False)


@dataclass(frozen=True, slots=True)
class Command:
    """One statement of a script: its verb, its operands, and its clauses by name."""

    verb: str
    operands: tuple[Node, ...]
    clauses: dict[str, Node]
    explain: bool = False
    span: Span = field(default=(0, 0), compare=False)
    memo: dict[object, object] = field(default_factory=dict, init=False, compare=False, repr=False)
    """What has been worked out from it, for the next time that the same text is run."""

    @property
    def writes(self) -> bool:
        """Whether its verb is one that writes."""
        return self.verb in _WRITES

    @property
    def erases(self) -> bool:
        """Whether it is an erasure, and not just a dry run of one."""
        return self.verb.startswith("erase") and "dry_run" not in self.clauses

    @property
    def compacts(self) -> bool:
        """Whether the store is compacted once it is committed."""
        return self.verb == "compact" or (self.erases and "deferred" not in self.clauses)


ORIGIN = ("learned", "source", "because")
_STATEMENT = ("from", "until", "through", "on", "status", "confidence", "importance", *ORIGIN)
SHAPE = ("where", "return", "having", "order_by", "limit", "offset")
GROUP_CLAUSES = (
    *(*VALIDITY_CLAUSES, "anytime", "where"),
    *("together", "continuous", "status", "source"),
)
_READ_CLAUSES = (*TIME_CLAUSES, "certainly", *SHAPE)
MEMORY_VERBS = (
    *("recall", "messages", "spaces", "notes", "documents", "chunks"),
    *("traces", "trace", "playbook", "lessons"),
)
"""The layer above, `memory`, runs these."""

DECLARATIONS = ("entity", "fact", "event", "rule")
ONTOLOGY_CHANGES = (
    *(f"{verb}_{kind}" for verb in ("rename", "drop") for kind in DECLARATIONS),
    *("rename_role", "adopt"),
)
_DECLARED = ("description", "iri", "learned")

_WRITES = {
    **dict.fromkeys(("entity", "rule"), _DECLARED),
    **dict.fromkeys(("fact", "event"), ("one", "symmetric", "where", *_DECLARED)),
    **dict.fromkeys(ONTOLOGY_CHANGES, ("learned", "because")),
    "add": ("as", *ORIGIN),
    "assert": ("as", *_STATEMENT),
    "correct": ("to", *_STATEMENT),
    "end": ("on", *ORIGIN),
    **dict.fromkeys(("retract", "link", "unlink"), ORIGIN),
    **dict.fromkeys(("alias", "unalias", "retype", "merge", "unmerge", "distinguish"), ORIGIN),
    "rename": ("on", *ORIGIN),
    "retract_source": ("learned", "because"),
    **dict.fromkeys(("erase", "erase_source", "erase_space"), ("dry_run", "deferred", "list")),
    **dict.fromkeys(("compact", "use_starter"), ()),
}
READS = {
    "find": (*_READ_CLAUSES, "status", "source", "together", "continuous", "anytime"),
    **dict.fromkeys(("about", "timeline"), (*_READ_CLAUSES, "status", "source")),
    "path": (*_READ_CLAUSES, "through"),
    "recall": (*_READ_CLAUSES, "only"),
    **dict.fromkeys(
        ("history", "why", "changes", "entities", "conflicts", "matches", "labels", "schema"),
        _READ_CLAUSES,
    ),
    **dict.fromkeys(MEMORY_VERBS[1:], _READ_CLAUSES),
}
CLAUSES = _WRITES | READS
"""Each verb, with the clauses that it takes."""
VERBS = {"explain", *(verb.partition("_")[0] for verb in CLAUSES)}
"""The words that start a statement."""


def keyword_text(kind: str) -> str:
    """A verb or a clause as it is written."""
    spaced = kind in CLAUSES or kind == "order_by"
    return kind.replace("_", " " if spaced else "-")


def nodes_in(nodes: Iterable[Node]) -> Iterator[Node]:
    """Some nodes, and all that is inside them."""
    for node in nodes:
        yield node
        yield from nodes_in(node.children)


def parameters_in(nodes: Iterable[Node]) -> list[Node]:
    """The parameters among some nodes, at any depth."""
    return [node for node in nodes_in(nodes) if node.kind == "parameter"]


def place(script: str, span: Span) -> Place:
    """The line and the column at which a span of a script starts, with that line's text."""
    start, end = span
    *above, opening = _LINE_END.split(script[:start])
    line = opening + _LINE_END.split(script[start:], 1)[0]
    return Place(len(above) + 1, len(opening) + 1, end - start, line)
