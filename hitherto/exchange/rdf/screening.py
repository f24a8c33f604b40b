"""Refusing, with its line, a file that would make the RDF parser hang, crash or fill the memory."""

from __future__ import annotations

import json
import re
from xml.parsers import expat

from hitherto.errors import FileError, LimitError, quoted
from hitherto.exchange.rdf.vocabulary import RDF

_MAX_NESTING = 200
"""Of XML elements, JSON values and quoted triples."""
_MAX_ENTITY = 10_000
"""The characters that an XML entity may stand for."""

_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_JSON_MARKS = re.compile(rf"{_STRING}|(?P<opens>[\[{{])|(?P<closes>[\]}}])", re.DOTALL)
_TURTLE_MARKS = re.compile(
    r"""(?P<quote>"{3}|'{3}|["'])(?:\\.|(?!(?P=quote)).)*+(?P=quote)?|<[^<>\s]*>|\\.|#[^\r\n]*"""
    r"|(?P<opens><<\()|(?P<closes>\)>>)",
    re.DOTALL,
)
_XML_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*>")
_XML_ENTITY = re.compile(r"""<!ENTITY\s+(?:%\s*)?([^\s"']+)\s+(?:"([^"]*)"|'([^']*)')""")


def check_turtle(name: str, text: str) -> None:
    """Refuse Turtle, or one of its relatives, whose quoted triples are nested too deeply."""
    if text.count("<<(") > _MAX_NESTING:
        _check_nesting(name, text, _TURTLE_MARKS)


def check_json(name: str, text: str) -> None:
    """Refuse text that is not JSON, or is nested too deeply."""
    _check_nesting(name, text, _JSON_MARKS)
    try:
        json.loads(text, object_pairs_hook=lambda _: None, parse_int=str)
    except json.JSONDecodeError as error:
        raise FileError(f"{name}, line {error.lineno}: this is not JSON: {error.msg}") from None


def checked_xml(name: str, text: str) -> str:
    """Well-formed XML whose entities are its own and are small, as the RDF parser can read it.

    That minds the encoding that the text has been decoded from, so its declaration is left out.
    """
    depth = 0

    def refuse_external(entity: str, _: bool, value: str | None, *rest: object) -> None:
        if value is None:
            message = f"the XML entity {quoted(entity)} is in another file, and nothing is fetched"
            raise FileError(f"{name}, line {parser.CurrentLineNumber}: {message}")

    def enter(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if not depth and tag.rpartition(":")[2] == "Ontology" and "rdf:about" not in attributes:
            raise FileError(f"{name} is OWL/XML, which is not RDF", "save it as RDF/XML or Turtle")
        if (depth := depth + 1) > _MAX_NESTING:
            raise _too_deep(name, parser.CurrentLineNumber)

    def leave(tag: str) -> None:
        nonlocal depth
        depth -= 1

    text = _XML_DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text)
    text = _with_checked_entities(name, text)
    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse_external
    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        problem = expat.ErrorString(error.code)
        raise FileError(f"{name}, line {error.lineno}: this is not XML: {problem}") from None
    if RDF not in text:
        raise FileError(f"{name} is XML, but not RDF/XML: it does not use the namespace {RDF}")
    return text


def _with_checked_entities(name: str, text: str) -> str:
    """The RDF parser expands entities without limit, and takes them only in double quotes."""
    sizes: dict[str, int] = {}

    def requoted(entity: re.Match[str]) -> str:
        value = entity[2] if entity[3] is None else entity[3].replace('"', "&quot;")
        inner = (sizes.get(one, 0) for one in re.findall(r"&([^;&]+);", value))
        sizes[entity[1]] = size = max(len(value) + sum(inner), sizes.get(entity[1], 0))
        if size > _MAX_ENTITY:
            limit = f"an XML entity may have {_MAX_ENTITY:,} characters"
            raise LimitError(f"{name}, line {_line(entity)}: {limit}")
        return entity[0] if entity[3] is None else f'<!ENTITY {entity[1]} "{value}"'

    return _XML_ENTITY.sub(requoted, text)


def _check_nesting(name: str, text: str, marks: re.Pattern[str]) -> None:
    depth = 0
    for mark in marks.finditer(text):
        depth += (mark.lastgroup == "opens") - (mark.lastgroup == "closes")
        if depth > _MAX_NESTING:
            raise _too_deep(name, _line(mark))


def _too_deep(name: str, line: int) -> LimitError:
    return LimitError(f"{name}, line {line}: this is nested more than {_MAX_NESTING} deep")


def _line(found: re.Match[str]) -> int:
    return found.string.count("\n", 0, found.start()) + 1
