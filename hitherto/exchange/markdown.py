"""The ontology as a page of Markdown: a Mermaid diagram, and tables with how much each is used."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

from msgspec.structs import replace

from hitherto.graph.query_tree import Respell
from hitherto.graph.querying.usage import UseCounts, former_names, usage
from hitherto.graph.reading.view import View
from hitherto.ontology.claims.bodies import Declare
from hitherto.ontology.schema.declarations import Ontology, declaration_text
from hitherto.ontology.schema.predicate import Predicate
from hitherto.results.rows import printable

MOST_EDGES = 400
"""Mermaid refuses a diagram of more than 500 edges, or of more than 50,000 characters."""
_LONGEST_NAME = 30
_ANY = "any"


def write_markdown(view: View, spell: Respell, file: BinaryIO) -> int:
    """Write the page, and return how many declarations it has."""
    ontology, counts = view.ontology, usage(view)
    declarations = list(ontology.declarations())
    lines = ["# Ontology", "", *(_diagram(ontology, counts) if declarations else ["It is empty."])]
    for title, kinds, columns in (
        ("Types", ("entity",), ("Type", "Parent", "Entities", "Statements")),
        ("Predicates", ("fact", "event"), ("Predicate", "Declaration", "Statements")),
        ("Rules", ("rule",), ("Rule", "Declaration")),
    ):
        own = (declared for declared in declarations if declared.kind in kinds)
        if rows := [_row(ontology, one, spell(ontology, one), counts) for one in own]:
            header = *columns, "Description", "Former names", "IRI"
            lines += ["", f"## {title}", "", *_table(header, rows, always=len(columns))]
    file.write("".join(f"{line}\n" for line in lines).encode())
    return len(declarations)


def _row(ontology: Ontology, declared: Declare, shown: Declare, counts: UseCounts) -> list[str]:
    statements, entities = counts.of(declared)
    plain = declaration_text(replace(shown, description=None, iri=None))
    return [
        _code(shown.name),
        _code(shown.parent or "") if declared.kind == "entity" else _code(plain),
        *(f"{count:,}" for count in (entities, statements) if count is not None),
        re.sub(r"[!-/:-@\[-`{-~]", _escaped, _one_line(shown.description or "")),
        ", ".join(map(_code, former_names(ontology, declared))),
        _code(shown.iri or ""),
    ]


def _table(header: Sequence[str], rows: list[list[str]], always: int) -> Iterator[str]:
    """A table. Of the columns after the first few, those that are empty are left out."""
    kept = [n for n in range(len(header)) if n < always or any(row[n] for row in rows)]
    for row in (header, ["---"] * len(header), *rows):
        yield f"| {' | '.join(row[n] for n in kept)} |"


def _escaped(mark: re.Match[str]) -> str:
    return mark[0] if mark[0] in ",.;'\"?-/%+=" else f"\\{mark[0]}"


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _code(text: str) -> str:
    """Text as a code span in a table's cell, whatever marks it has."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    inside = _one_line(text).replace("|", "\\|")
    return text and f"{fence}{f' {inside} ' if '`' in text else inside}{fence}"


def _diagram(ontology: Ontology, counts: UseCounts) -> Iterator[str]:
    """A flowchart of the types and predicates. If they are too many, it has the most used."""
    chart = _Flowchart(ontology)
    predicates = ontology.all_predicates()
    predicates.sort(key=lambda one: (-counts.predicates[one.id], one.name))
    drawn = sum(map(chart.add_predicate, predicates))
    drawn += sum(map(chart.add_type, sorted(ontology.types, key=lambda id: -counts.entities[id])))
    yield from ("```mermaid", "flowchart LR", *(f"  {line}" for line in chart.lines), "```")
    if left := len(predicates) + len(ontology.types) - drawn:
        yield from ("", f"The diagram leaves out {left:,} of the least used declarations.")


class _Flowchart:
    """Mermaid's lines for boxes of types. A predicate of two entities is an arrow between them."""

    def __init__(self, ontology: Ontology) -> None:
        self.lines: list[str] = []
        self._ontology = ontology
        self._nodes: dict[str | None, str] = {}

    def add_type(self, id: str | None) -> bool:
        """Draw a type below its ancestors, if there is room; and say whether it is drawn."""
        if id not in self._nodes and self._has_room([id]):
            self._node(id)
        return id in self._nodes

    def add_predicate(self, predicate: Predicate) -> bool:
        """Draw a predicate, if there is room. A rule's lines are dotted."""
        roles = [role for role in predicate.roles.values() if not role.takes_value]
        if not self._has_room(role.type for role in roles):
            return False
        ends, name = [self._node(role.type) for role in roles], _text(predicate.name)
        arrow = "-.->" if predicate.id in self._ontology.rules else "-->"
        if len(roles) == 2:
            self.lines.append(f"{ends[0]} {'<' * bool(predicate.pair)}{arrow}|{name}| {ends[1]}")
            return True
        self.lines.append(f"{(own := f'p{len(self.lines)}')}([{name}])")
        for role, end in zip(roles, ends, strict=True):
            self.lines.append(f"{own} {arrow}|{_text(role.name)}| {end}")
        return True

    def _has_room(self, types: Iterable[str | None]) -> bool:
        needed = 1
        for type in types:
            needed += 1 + 2 * len({*self._ontology.lineage(type)} - self._nodes.keys())
        return len(self.lines) + needed <= MOST_EDGES

    def _node(self, id: str | None) -> str:
        """The name of a type's box, which is drawn now if it has not been."""
        if id not in self._nodes:
            node = self._nodes[id] = f"t{len(self._nodes)}"
            self.lines.append(f"{node}[{_text(self._ontology.type_name(id) or _ANY)}]")
            for parent in self._ontology.lineage(id)[1:2]:
                above = self._node(parent)
                self.lines.append(f"{node} ==>|is| {above}")
        return self._nodes[id]


def _text(name: str) -> str:
    """An identifier in quotes, cut short, with its underscores as text and not as emphasis."""
    short = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
    return '"' + re.sub(r"^_|_$", "#95;", short) + '"'
