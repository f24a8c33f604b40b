"""Literals as the values of roles, and values as literals."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import tzinfo
from decimal import Decimal

from hitherto.errors import InvalidError
from hitherto.exchange.rdf.vocabulary import OWL, RDF, XSD, RdfLiteral
from hitherto.ontology.claims.content import TYPE_OF_VALUE, Value, checked_number, value_text
from hitherto.ontology.time.period import Period, parse_bound

_NUMBERS = """decimal double float integer int long short byte nonNegativeInteger positiveInteger
nonPositiveInteger negativeInteger unsignedLong unsignedInt unsignedShort unsignedByte""".split()
_DATES = "date dateTime dateTimeStamp gYear gYearMonth".split()
_TYPES = {
    **{XSD + name: "number" for name in _NUMBERS},
    **{XSD + name: "date" for name in _DATES},
    XSD + "boolean": "boolean",
    OWL + "real": "number",
}
_BY_LOCAL_NAME = {iri.rpartition("#")[2].lower(): type for iri, type in _TYPES.items()}
_BY_LOCAL_NAME |= {"number": "number", "string": "text", "text": "text"}
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,400}(\.[0-9]*)?|(\.[0-9]+))([eE][-+]?[0-9]+)?")
_ZONE_OF_A_DAY = re.compile(r"(?:Z|[-+][0-9]{2}:[0-9]{2})$")
_DATE_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)?")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_PRECISIONS = {
    "gYear": re.compile(r"(?!0000)\d{4}"),
    "gYearMonth": re.compile(r"(?!0000)\d{4}-\d\d"),
    "date": re.compile(r"(?!0000)\d{4}-\d\d-\d\d"),
}


def value_type(datatypes: Iterable[str]) -> str:
    """The type of value that holds literals of all of some datatypes. Text holds any."""
    types = {_TYPES.get(datatype, "text") for datatype in datatypes}
    return types.pop() if len(types) == 1 else "text"


def value_type_named(name: str) -> str | None:
    """The type of value that a class stands for, if it has a datatype's name, such as `Date`."""
    return _BY_LOCAL_NAME.get(name.lower())


def value_of(literal: RdfLiteral, type: str, zone: tzinfo) -> Value:
    """A literal as a value of a type. A date keeps its precision. One that is not is refused."""
    text = literal.text.strip()
    if type == "text":
        return literal.text
    if type == "date":
        return parse_bound(text if "T" in text else _ZONE_OF_A_DAY.sub("", text), zone)
    if type == "boolean" and text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    if type == "number" and (number := _NUMBER.fullmatch(text)):
        return checked_number(float(text) if any(number.groups()) else int(text), "it")
    raise InvalidError(f"it is not a {type}")


def is_kept_whole(literal: RdfLiteral, value: Value) -> bool:
    """Whether a value has a literal's kind of datatype, and all of its digits."""
    if isinstance(value, str):
        return literal.datatype in (XSD + "string", RDF + "langString")
    if literal.datatype == XSD + "decimal" and isinstance(value, float):
        return Decimal(literal.text.strip()) == Decimal(repr(value))
    return _TYPES.get(literal.datatype) == TYPE_OF_VALUE[type(value)]


def literal_of(value: Value) -> RdfLiteral:
    """A value as a literal. A date that XSD has no type for is given by its text."""
    if isinstance(value, Period):
        instant = "dateTime" if _DATE_TIME.fullmatch(value.text) else None
        return RdfLiteral(value.text, XSD + (precision_of(value) or instant or "string"))
    datatype = {bool: "boolean", int: "integer", float: "double", str: "string"}[type(value)]
    return RdfLiteral(value_text(value), XSD + datatype)


def precision_of(period: Period) -> str | None:
    """The name of XSD's type for a year, a month or a day; or None for any other period."""
    return next((name for name, form in _PRECISIONS.items() if form.fullmatch(period.text)), None)
