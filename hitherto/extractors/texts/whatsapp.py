"""WhatsApp's exports, which spell their times as the phone's locale does."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

from hitherto.errors import FileError, quoted
from hitherto.extractors.texts.parts import Chat, identified

_HEAD = re.compile(
    r"""^[\u200e\u200f]?\[?(?P<a>\d{1,4})(?P<mark>[./-])\ ?(?P<b>\d\d?)[./-]\ ?(?P<c>\d{1,4})\.?,?\s
    (?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?
    (?:[\s_]?(?P<half>[ap])\.?\s?m\.?)?(?:\]|\s[-\u2013])\s""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_SAID = re.compile(r'(?:~\s)?([^:\n"\u201c]{1,100}):\s?(.*)', re.DOTALL)
_NOT_SAID = re.compile(
    r"\u200e.*|<[^<>]*>|(This message was deleted|You deleted this message)\.?", re.DOTALL
)
_EDITED = re.compile(r"\s*\u200e?<This message was edited>$")
_OPENING = 1000


def fits(text: str) -> bool:
    """A message heads one of its first lines, and what follows names speakers."""
    first = _HEAD.search(text[:_OPENING])
    heads = _HEAD.finditer(text[: 10 * _OPENING])
    early = first and len(text[: first.start()].strip().splitlines()) <= 2
    return bool(early) and any(
        _SAID.match(text, head.end(), head.end() + _OPENING) for head in heads
    )


def read(name: str, text: str, dayfirst: bool | None) -> Chat:
    return identified(_messages(name, text, dayfirst))


def _messages(name: str, text: str, dayfirst: bool | None) -> Iterator[dict[str, Any]]:
    heads = list(_HEAD.finditer(text))
    by_mark = defaultdict(list)
    for head in heads:
        by_mark[head["mark"]].append(head)
    orders = {
        mark: _order(name, own) if dayfirst is None else dayfirst for mark, own in by_mark.items()
    }
    for head, end in zip(heads, [*(head.start() for head in heads[1:]), len(text)], strict=True):
        if (at := _time(head, orders[head["mark"]])) is None:
            raise FileError(f"{_place(name, head)} is not a time that exists")
        said = _SAID.fullmatch(text[head.end() : end].strip())
        if said and not _NOT_SAID.fullmatch(body := _EDITED.sub("", said[2])):
            speaker = said[1].strip(" \u200e\u202a\u202c")
            yield {"text": body, "speaker": speaker, "at": at, "conversation": name}


def _order(name: str, heads: list[re.Match[str]]) -> bool:
    """Whether the day comes first, by which reading has real, past dates in order."""
    readings = {dayfirst: [_time(head, dayfirst) for head in heads] for dayfirst in (True, False)}
    if readings[True] == readings[False] or heads[0]["mark"] == ".":
        return readings[True].count(None) <= readings[False].count(None)
    tomorrow = datetime.now() + timedelta(days=1)
    faults = {
        dayfirst: (
            times.count(None),
            any(at > tomorrow for at in filter(None, times)),
            any(a - b > timedelta(days=1) for a, b in pairwise(filter(None, times))),
        )
        for dayfirst, times in readings.items()
    }
    if faults[True] == faults[False]:
        unclear = next(head for head in heads if _time(head, True) != _time(head, False))
        raise FileError(
            f"{_place(name, unclear)} may have its day or its month first",
            "give `--dayfirst` or `--monthfirst`",
        )
    return faults[True] < faults[False]


def _time(head: re.Match[str], dayfirst: bool) -> datetime | None:
    a, b, c, hour, minute, second = (
        int(head[n] or 0) for n in ("a", "b", "c", "hour", "minute", "second")
    )
    year, month, day = (a, b, c) if len(head["a"]) == 4 else (c, b, a) if dayfirst else (c, a, b)
    if head["half"]:
        hour = hour % 12 + 12 * (head["half"].lower() == "p")
    try:
        return datetime(year + 2000 * (year < 100), month, day, hour, minute, second)
    except ValueError:
        return None


def _place(name: str, head: re.Match[str]) -> str:
    line = head.string.count("\n", 0, head.start()) + 1
    return f"{name}, line {line}: {quoted(head[0].strip(' -[]'))}"
