"""What a store's URL says: Hitherto's own options, and the rest, which is for libpq."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from hitherto.errors import InvalidError, quoted, suggestion
from hitherto.store.locations import PostgresUrl, malformed_url

_OWN = {"schema": "hitherto", "pool_size": "8", "reconnect_seconds": "30"}
_SCHEMA = re.compile(r"(?!pg_)[A-Za-z_][A-Za-z0-9_-]{0,62}")
_DEFAULTS = {  # so that a server that has vanished is noticed within half a minute
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
    "fallback_application_name": "hitherto",
}


@dataclass(frozen=True)
class UrlOptions:
    """How to reach a store."""

    shown: str
    """Its URL, without the password."""
    conninfo: str = field(repr=False)
    schema: str
    pool_size: int
    """How many threads of a process may be reading at once, and how many may be writing."""
    reconnect_seconds: float
    """For how long a call waits for a server that has gone."""


def options_of(url: PostgresUrl) -> UrlOptions:
    """The options in a URL. No error quotes any part that may be of the password."""
    pairs = [pair.partition("=") for pair in url.query.split("&") if pair]
    _check_names([unquote(name) for name, _, _ in pairs])
    own = _OWN | {name: unquote(value) for name, _, value in pairs if name in _OWN}
    query = "&".join("".join(pair) for pair in pairs if pair[0] not in _OWN)
    try:
        given = conninfo_to_dict(f"postgresql://{url.address}?{query}")
    except (psycopg.Error, UnicodeError):
        raise malformed_url() from None
    if not _SCHEMA.fullmatch(own["schema"]):
        hint = "use up to 63 letters, digits, underscores and hyphens, and start with a letter"
        raise InvalidError(f"{quoted(own['schema'])} cannot name a store's schema", hint)
    for name in ("pool_size", "reconnect_seconds"):
        if not re.fullmatch(r"[1-9][0-9]{0,3}", own[name]):
            raise InvalidError(
                f"`{name}` is a whole number from 1 to 9999, not {quoted(own[name])}"
            )
    primary = {"target_session_attrs": "read-write"} if "," in str(given.get("host")) else {}
    conninfo = make_conninfo("", **_DEFAULTS | primary | given | {"client_encoding": "UTF8"})
    sizes = int(own["pool_size"]), int(own["reconnect_seconds"])
    return UrlOptions(url.shown, conninfo, own["schema"], *sizes)


def _check_names(names: list[str]) -> None:
    """Refuse an option that is unknown, or is given twice."""
    known = [*_OWN, "ssl", *(one.keyword.decode() for one in psycopg.pq.Conninfo.get_defaults())]
    for number, name in enumerate(names):
        if name not in known and "password" in names[:number]:
            raise malformed_url()
        if name not in known:
            raise InvalidError(f"a URL has no option {quoted(name)}", suggestion(name, known))
        if name in names[:number]:
            raise InvalidError(f"the URL gives `{name}` twice")
