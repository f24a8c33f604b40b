"""Where a store is: a directory, or a PostgreSQL URL. A password is never shown."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from hitherto.errors import InvalidError

# A `Path` keeps only one of a URL's two slashes. One letter before a colon is a drive.
_URL = re.compile(r"[\s'\"<]*(?:\w+=['\"]?)?([a-z][a-z0-9+.:-]+):[/\\]", re.IGNORECASE)
_CONNECTION_STRING = re.compile(r"(^|[\s;])(password|pwd|dbname)\s*=", re.IGNORECASE)
_POSTGRES = re.compile(r"postgres(ql)?(\+\w+)?", re.IGNORECASE)
_HOST = r"(?:\[[\w:.%]+\]|[^@/?#:,\[\]\s]*)(?::\d+)?"
_PARTS = re.compile(
    rf"(?:(?P<user>[^@/?:]*)(?::[^@/?]*)?@)?(?P<hosts>{_HOST}(?:,{_HOST})*)"
    r"(?P<database>/[^@?=&]*)?(?:\?(?P<query>[^@?]*))?"
)
_MISPLACED = re.compile(r"(?<![?&])(?<![?&]ssl)password=[^@]*$", re.IGNORECASE)
_SECRET = re.compile(r"(?<=:/)/?[^\s/:@]*:\S*(?=@)|(?<=password=)\S+", re.IGNORECASE)
_FORM = (
    "write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
    "with %40, %2F, %3F and %25 for any @, /, ? and % in the name or the password"
)


@dataclass(frozen=True, repr=False)
class PostgresUrl:
    """The URL of a store in PostgreSQL. As text, it has no password."""

    address: str
    """What follows `postgresql://`, up to the `?`. It may hold a password."""
    query: str
    """What follows the `?`. It may hold a password."""
    shown: str

    def __repr__(self) -> str:
        return self.shown


Location = Path | PostgresUrl


def location_of(given: str | os.PathLike[str]) -> Location:
    """The store that a path or a URL names. Any other URL is refused."""
    if isinstance(given, str):
        scheme, slashes, rest = given.strip().partition("://")
        if slashes and _POSTGRES.fullmatch(scheme):
            return _postgres_url(rest.replace(" ", "%20"))
    _check_is_folder(path := Path(given).expanduser())
    return path


def _check_is_folder(path: Path) -> None:
    """Refuse a URL or a connection string, without showing it: it may hold a password."""
    if url := _URL.match(str(path)):
        if _POSTGRES.fullmatch(url[1]):
            how = "give it as text and not a `Path`, with no quotes, and start it with `postgresql://`"
            raise InvalidError("this PostgreSQL URL would be taken for a directory", how)
        is_http = url[1].lower() in ("http", "https")
        hint = "`hitherto.connect` reaches a server" if is_http else None
        message = (
            f"a store is a directory or a `postgresql://` URL, and this is a `{url[1]}://` URL"
        )
        raise InvalidError(message, hint)
    if _CONNECTION_STRING.search(str(path)):
        raise InvalidError(
            "a store is a directory or a URL, and this is a connection string", _FORM
        )


def without_passwords(text: str) -> str:
    """A text in which whatever looks like a URL's user and password is starred out."""
    return _SECRET.sub(lambda found: "/***" if found[0].startswith("/") else "***", text)


def malformed_url() -> InvalidError:
    """The error for a URL that cannot be read. Any part of such a one may be the password."""
    return InvalidError("this PostgreSQL URL cannot be read", _FORM)


def _postgres_url(rest: str) -> PostgresUrl:
    if (
        (parts := _PARTS.fullmatch(rest)) is None
        or _MISPLACED.search(rest)
        or not rest.isprintable()
    ):
        raise malformed_url()
    user = f"{parts['user']}@" if parts["user"] else ""
    schema = re.search(r"(?:^|&)(schema=[^&]*)", query := parts["query"] or "")
    shown = f"postgresql://{user}{parts['hosts']}{parts['database'] or ''}"
    return PostgresUrl(rest.partition("?")[0], query, f"{shown}?{schema[1]}" if schema else shown)
