"""The arguments that commands share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from hitherto.cli.output import Format
from hitherto.ontology.time.clauses import TIME_CLAUSES

if TYPE_CHECKING:
    from hitherto.memory.recall.filters import Narrowing

StoreName = Annotated[
    str, typer.Argument(metavar="DB", help="The store: a directory, or a postgresql:// URL.")
]
Space = Annotated[str | None, typer.Option(metavar="NAME", help="The space to work in.")]
Reads = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Another space to read. May be repeated.")
]
Output = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print.")]
Parameters = Annotated[
    list[str] | None,
    typer.Option(
        "--param",
        "-p",
        metavar="NAME=VALUE",
        help="A value for $NAME: JSON if it reads as JSON, else text. May be repeated.",
    ),
]
Timezone = Annotated[
    str | None, typer.Option(metavar="ZONE", help="The time zone of a new store.  [default: UTC]")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show, but write nothing.")]
ReadOnly = Annotated[bool, typer.Option("--read-only", help="Refuse writes.")]
OwnOntology = Annotated[
    bool, typer.Option("--own-ontology", help="Keep what is declared to the space.")
]
DayFirst = Annotated[bool, typer.Option("--dayfirst", help="03/04 is 3 April.")]
MonthFirst = Annotated[bool, typer.Option("--monthfirst", help="03/04 is March 4.")]
Strict = Annotated[bool, typer.Option("--strict", help="Refuse statements with no predicate.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The file's encoding.  [default: UTF-8]")
]
MaxRows = Annotated[int | None, typer.Option(min=1, metavar="N", help="The most rows to allow.")]
MaxSeconds = Annotated[
    float | None, typer.Option(min=0.001, metavar="N", help="The longest a query may run.")
]
AsOf = Annotated[str | None, typer.Option(metavar="PERIOD", help="What held at its close.")]
ValidDuring = Annotated[str | None, typer.Option(metavar="A..B", help="What held within it.")]
KnownAt = Annotated[str | None, typer.Option(metavar="PERIOD", help="As known at its close.")]
LearnedAfter = Annotated[str | None, typer.Option(metavar="PERIOD", help="What is new since.")]
RecordedAt = Annotated[str | None, typer.Option(metavar="PERIOD", help="As stored at its close.")]
Metadata = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KEY=VALUE", help="A field of your own, or a JSON object. May be repeated."
    ),
]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="Metadata to have, or a JSON object. May be repeated."),
]
Conversation = Annotated[str | None, typer.Option(metavar="ID", help="The conversation.")]
AskedBy = Annotated[str | None, typer.Option(metavar="NAME", help='Who "I" is in the question.')]


def command_group(name: str, help: str) -> typer.Typer:
    """A group of subcommands, which shows its help when it is called with none."""
    return typer.Typer(name=name, help=help, no_args_is_help=True, rich_markup_mode=None)


def pairs(given: list[str] | None, flag: str) -> dict[str, str]:
    """Read a repeated flag's `NAME=VALUE` values into a dict. A name may be given only once."""
    found: dict[str, str] = {}
    for pair in given or ():
        name, equals, value = pair.partition("=")
        if not (name and equals) or name in found:
            problem = f"{name} is given twice" if name in found else f"{pair!r} is not NAME=VALUE"
            raise typer.BadParameter(problem, param_hint=flag)
        found[name] = value
    return found


def parameters(given: list[str] | None) -> dict[str, object]:
    """Read the `-p` flags into a script's parameters. A value is JSON if it can be, else text."""
    return {
        name.removeprefix("$"): _json_or_text(text) for name, text in pairs(given, "-p").items()
    }


def json_object(given: list[str] | None, flag: str) -> dict[str, Any] | None:
    """Read a repeated flag's `KEY=VALUE` values, as `-p`'s are; or its one JSON object."""
    if not given:
        return None
    if not any(text.lstrip().startswith("{") for text in given):
        return {key: _json_or_text(text) for key, text in pairs(given, flag).items()}
    if len(given) > 1 or not isinstance(whole := _json_or_text(given[0]), dict):
        problem = 'give one JSON object, such as \'{"app": "web"}\', or else pairs, such as app=web'
        raise typer.BadParameter(problem, param_hint=flag)
    return whole


def _json_or_text(text: str) -> object:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return text


def narrowing(arguments: Mapping[str, Any]) -> Narrowing:
    """The `where`, `conversation` and `asked_by` among a command's arguments."""
    given: Narrowing = {}
    if (where := json_object(arguments.get("where"), "--where")) is not None:
        given["where"] = where
    if (conversation := arguments.get("conversation")) is not None:
        given["conversation"] = conversation
    if (asked_by := arguments.get("asked_by")) is not None:
        given["asked_by"] = asked_by
    return given


def day_order(dayfirst: bool, monthfirst: bool) -> bool | None:
    """The two flags as the library's `dayfirst`: True, False, or None if neither is given."""
    if dayfirst and monthfirst:
        raise typer.BadParameter("`--dayfirst` and `--monthfirst` cannot be given together")
    return True if dayfirst else False if monthfirst else None


def times(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The time clauses among a command's arguments."""
    return {name: arguments[name] for name in TIME_CLAUSES if arguments.get(name) is not None}


def clauses(times: Mapping[str, Any]) -> str:
    """Time clauses as text of the language, each with its own parameter: ` as-of $as_of`."""
    return "".join(f" {name.replace('_', '-')} ${name}" for name in times)
