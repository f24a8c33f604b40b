"""A wrong URL, password or right, or a server that is down, gives a sentence with no password."""

import traceback
from pathlib import Path
from urllib.parse import quote

import pytest

import hitherto
from hitherto.store.locations import location_of
from hitherto.store.postgres.client.url import options_of
from postgres_server import PASSWORD, free_port


def refusal(url, secret, **settings):
    with pytest.raises(hitherto.Error) as raised:
        hitherto.open(url, **settings)
    assert secret not in "".join(traceback.format_exception(raised.value, limit=0))
    assert "\n" not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://app:hun@ter2@127.0.0.1/db",
        "postgresql://app:12/ter2@127.0.0.1/db",
        "postgresql://app:12?ter2@127.0.0.1/db",
        "postgresql://app:%zzter2@127.0.0.1/db",
        "postgresql://app:%00ter2@127.0.0.1/db",
        "postgresql://app:ter2/db",
        "postgresql://app:ter2@127.0.0.1:port/db",
        "postgresql://app:ter2@[::1/db",
        "postgresql://app:ter2\0@127.0.0.1/db",
        "postgresql://127.0.0.1/db?password=hun&ter2",
        "postgresql://127.0.0.1/db&password=ter2",
        "postgresql://127.0.0.1/db?schema=a?password=ter2",
        "postgresql://127.0.0.1/db?schema=a;password=ter2",
    ],
)
def test_a_malformed_url_is_not_quoted(url):
    assert "cannot be read; write it as postgresql://USER" in refusal(url, "ter2")


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ("?shema=a", "did you mean `schema`"),
        ("?schema=a&schema=b", "gives `schema` twice"),
        ('?schema=a"b', "cannot name a store's schema"),
        ("?schema=pg_mine", "cannot name a store's schema"),
        ("?pool_size=0", "`pool_size` is a whole number"),
        ("?sslmode=maybe", "sslmode"),
        ("", "Connection refused; is the server running"),
    ],
)
def test_a_wrong_option_or_port_is_named(rest, words):
    assert words in refusal(f"postgresql://app:ter2@127.0.0.1:{free_port()}/db{rest}", "ter2")


def test_what_is_not_a_url_of_ours(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for form in ('"{}"', "'{}'", "DATABASE_URL={}", "<{}>"):
        assert "no quotes" in refusal(form.format("postgresql://app:ter2@127.0.0.1/db"), "ter2")
    assert "not a `Path`" in refusal(Path("postgresql://app:ter2@127.0.0.1/db"), "ter2")
    assert "`mysql://` URL" in refusal("mysql://app:ter2@127.0.0.1/db", "ter2")
    assert "connection string" in refusal("host=127.0.0.1 password=ter2", "ter2")


@pytest.mark.parametrize("scheme", ["postgresql", "postgres", " PostgreSQL", "postgresql+psycopg"])
def test_the_spellings_of_one_url(scheme):
    password = quote("a@b/c?d%e#f", safe="")
    url = location_of(f"{scheme}://app:{password}@one:1,[::1]:2/db?sslmode=require&schema=My-app\n")
    assert str(url) == "postgresql://app@one:1,[::1]:2/db?schema=My-app"
    options = options_of(url)
    assert "password=a@b/c?d%e#f" in options.conninfo and "a@b" not in repr(options)
    assert "target_session_attrs=read-write" in options.conninfo


@pytest.mark.parametrize(
    "line",
    [
        "query {url} 'find *'",
        "run {path} {url}",
        "export {path} {url}",
        "backup {url} copy --salvage",
        "check {path} {url}",
        "{url}",
    ],
)
def test_no_command_shows_a_password(cli, stored, line):
    url = f"postgresql://app:ter2@127.0.0.1:{free_port()}/db"
    result = cli(
        line.format(url=url, path=stored), status=2 if line.startswith(("{", "check")) else 1
    )
    assert result.err and "ter2" not in result.out + result.err


def test_a_wrong_password_database_or_right(postgres, url):
    wrong = url.replace(PASSWORD, "ter2")
    assert "password authentication failed" in refusal(wrong, "ter2")
    assert 'database "none" does not exist' in refusal(postgres.url(database="none"), PASSWORD)
    assert "this role may not" in refusal(postgres.url(database="postgres"), PASSWORD)
    assert "there is no store at postgresql://app@" in refusal(url, PASSWORD, read_only=True)
    postgres.sql("CREATE DATABASE latin OWNER app ENCODING 'LATIN1' TEMPLATE template0")
    assert "has the encoding LATIN1" in refusal(postgres.url(database="latin"), PASSWORD)
