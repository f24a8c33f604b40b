import io
import itertools
import os
import shlex
import shutil
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

import hitherto
from helpers import WORK, served
from hitherto import spool
from hitherto.cli.main import main
from hitherto.graph.search import array_cache, indexes
from hitherto.graph.transactions import refold, registry, transaction
from hitherto.handle.base import connection_of
from hitherto.store.disk import backend
from hitherto.store.disk.index import layout
from hitherto.store.locations import location_of
from hitherto.store.opening import open_store as opened
from hitherto.store.postgres import backend as postgres_backend
from hitherto.store.postgres import reader as postgres_reader
from models import Endpoint
from postgres_server import postgres_server

NO_POSTGRES = "needs PostgreSQL: run `make test-postgres`"

quick = settings(
    max_examples=30, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("quick", quick, database=None)
settings.register_profile("deep", quick, max_examples=300, database=None)
settings.register_profile(
    "x", quick, max_examples=300, database=None, phases=["explicit", "generate"]
)
settings.register_profile("thorough", quick, max_examples=2000, derandomize=False)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

for name in ("MODEL", "TOKEN", "INSTRUCTIONS", "CONTEXT_TOKENS", "PIECE_TOKENS", "JSON_MODE"):
    os.environ.pop(f"HITHERTO_{name}", None)
for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
    os.environ.pop(name, None)
os.environ.update(HITHERTO_LOOPBACK_ONLY="1", HITHERTO_EMBEDDER="none")


def pytest_addoption(parser):
    parser.addoption(
        "--in-small-parts",
        action="store_true",
        help="keep every store on disk, and treat even a few rows as a large store's are",
    )
    parser.addoption(
        "--postgres",
        action="store_true",
        help="start a PostgreSQL server, run the tests that need one, and keep there every store "
        "that would be in memory",
    )


def pytest_collection_modifyitems(config, items):
    """Skip the tests that need the other engine."""
    for item in items:
        if config.getoption("--postgres"):
            if item.get_closest_marker("embedded"):
                item.add_marker(pytest.mark.skip(reason="is for embedded stores"))
        elif "postgres" in item.fixturenames or item.get_closest_marker("postgres"):
            item.add_marker(pytest.mark.skip(reason=NO_POSTGRES))


@pytest.fixture(scope="session")
def postgres():
    """A server for every test that does it no harm. Its database `vectors` may have pgvector."""
    with postgres_server(fsync="off", max_connections="200") as server:
        server.sql("CREATE DATABASE vectors OWNER app")
        if server.sql("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
            server.sql("CREATE EXTENSION vector", "vectors")
        yield server


@pytest.fixture
def url(postgres):
    """The URL of a store that does not exist yet."""
    return postgres.url()


@pytest.fixture
def small_parts(monkeypatch):
    """Has a few rows take the paths of millions: spooled, staged, indexed in stored segments."""
    for module, name, value in (
        (spool, "PART", 3),
        (transaction, "STAGED_FROM", 4),
        (backend, "INDEXED_EVERY", 12),
        (refold, "VERY_LONG", 2),
        (indexes, "LARGEST_SEGMENT", 30),
        (indexes, "_SMALL_SEGMENT", 2),
        (postgres_backend, "INDEXED_EVERY", 12),
        (postgres_reader, "MOST_AHEAD", 2),
        (postgres_reader, "FEW_GAINS", 10),
        (layout, "ALL_PACKED_FROM", 0),
        (array_cache, "MOST_BYTES", 2000),
    ):
        monkeypatch.setattr(module, name, value)


@pytest.fixture(autouse=True)
def in_small_parts(request):
    if request.config.getoption("--in-small-parts"):
        request.getfixturevalue("small_parts")


@pytest.fixture(scope="session")
def new_store(request, tmp_path_factory):
    """Names a store that does not exist yet: a directory, or with `--postgres` a URL."""
    if not request.config.getoption("--postgres"):
        return lambda: str(tmp_path_factory.mktemp("store") / "store")
    server, databases = request.getfixturevalue("postgres"), itertools.cycle(["app", "vectors"])
    return lambda: server.url(database=next(databases))


@pytest.fixture(autouse=True, scope="session")
def not_in_memory(request, new_store):
    """With either of our options, a store that is given no path is a `new_store`."""
    with pytest.MonkeyPatch.context() as patch:
        if request.config.getoption("--postgres") or request.config.getoption("--in-small-parts"):
            patch.setattr(
                registry,
                "open_store",
                lambda location, *rest: opened(location or location_of(new_store()), *rest),
            )
        yield


@pytest.fixture
def way():
    """A module that parametrises this with `helpers.BOTH_WAYS` also runs against `connect`."""
    return "open"


@pytest.fixture(scope="session")
def server():
    """One for every test, because it is slow to start. It serves whichever store is its `db`."""
    server = SimpleNamespace()
    switch = SimpleNamespace(within=lambda *given: connection_of(server.db).within(*given))
    with served(hitherto.Database(switch)) as server.url:
        yield server


@pytest.fixture
def opening(way, request):
    """Opens a new store in memory, with settings."""
    with ExitStack() as stack:

        def opening(**settings):
            db = stack.enter_context(hitherto.open(**settings))
            if way == "open":
                return db
            (server := request.getfixturevalue("server")).db = db
            return stack.enter_context(hitherto.connect(server.url))

        yield opening


@pytest.fixture
def empty(opening):
    return opening()


@pytest.fixture
def db(empty):
    empty.run(WORK)
    return empty


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.hitherto"


@pytest.fixture(scope="session")
def small_store(tmp_path_factory):
    with hitherto.open(path := tmp_path_factory.mktemp("small") / "store") as db:
        db.run(WORK + 'assert works_at("Dana", "Acme") from 2019 as #job')
    return path


@pytest.fixture
def stored(small_store, path):
    """The path of a closed store with one job in it."""
    return shutil.copytree(small_store, path)


@pytest.fixture(scope="module")
def fresh_space(new_store):
    """Gives an empty space of one lasting store. Most other tests use the engine in memory."""
    names = itertools.count()
    with hitherto.open(new_store()) as db:
        db.run(WORK)
        yield lambda: db.space(f"space {next(names)}")


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        yield server
        server.shutdown()


@pytest.fixture
def named_model(endpoint, monkeypatch):
    """The endpoint, as the model that the environment names."""
    monkeypatch.setenv("HITHERTO_MODEL", "scripted")
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    return endpoint


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def cli(line, stdin="", status=0):
        monkeypatch.setattr(sys, "argv", ["hitherto", *shlex.split(line)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return SimpleNamespace(out=out, err=err)

    return cli
