"""What LangGraph's filters mean: those on an item's value, and those on a namespace."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from hitherto.errors import InvalidError, listed, quoted

Test = Callable[[Any], bool]

_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_EQUALITIES = {"$eq": operator.eq, "$ne": operator.ne}


def value_test(filter: Mapping[str, Any]) -> Test:
    """Whether a value has the fields that a filter asks for. A missing field is None."""
    tests = {key: _field_test(wanted) for key, wanted in filter.items()}
    return lambda value: (
        isinstance(value, dict) and all(test(value.get(key)) for key, test in tests.items())
    )


def namespace_test(end: str, path: Sequence[str]) -> Test:
    """Whether a namespace has a path as its `prefix` or its `suffix`. `*` is any one label."""
    if end not in ("prefix", "suffix"):
        raise InvalidError(f"a namespace is matched by `prefix` or `suffix`, not {quoted(end)}")
    step = 1 if end == "prefix" else -1
    return lambda namespace: (
        len(namespace) >= len(path)
        and all(b in (a, "*") for a, b in zip(namespace[::step], path[::step], strict=False))
    )


def _field_test(wanted: object) -> Test:
    if isinstance(wanted, Mapping):
        if not any(str(key).startswith("$") for key in wanted):
            return value_test(wanted)
        tests = [_operator_test(name, operand) for name, operand in wanted.items()]
        return lambda value: all(test(value) for test in tests)
    if isinstance(wanted, list | tuple):
        tests = list(map(_field_test, wanted))
        return lambda value: (
            isinstance(value, list)
            and len(value) == len(tests)
            and all(map(operator.call, tests, value))
        )
    return partial(operator.eq, wanted)


def _operator_test(name: str, operand: object) -> Test:
    """The test of one operator. An order is of numbers, so a field that is none never passes."""
    if name in _EQUALITIES:
        return partial(_EQUALITIES[name], operand)
    if name not in _ORDERS:
        hint = f"use {listed([*_EQUALITIES, *_ORDERS], 'or')}"
        raise InvalidError(f"a filter has no operator {quoted(name)}", hint)
    if (bound := _number(operand)) is None:
        raise InvalidError(f"`{name}` compares numbers, and {quoted(operand)} is not one")
    return lambda value: (number := _number(value)) is not None and _ORDERS[name](number, bound)


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None
