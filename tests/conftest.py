import itertools
import os

import pytest
from hypothesis import HealthCheck, settings

import hitherto

quick = settings(
    max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("quick", quick, database=None)
settings.register_profile("thorough", quick, max_examples=2000, derandomize=False)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

WORK = """
fact works_at "{person:Person} works at {employer:Company}" one employer per person
fact likes "{person:Person} likes {thing}"
event met "{people:Person+} met[ in {place:Place}]"
"""


for name in ("HITHERTO_MODEL", "HITHERTO_TOKEN", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
    os.environ.pop(name, None)
os.environ.update(HITHERTO_LOOPBACK_ONLY="1", HITHERTO_EMBEDDER="none")


@pytest.fixture
def empty():
    with hitherto.open() as db:
        yield db


@pytest.fixture
def db(empty):
    empty.run(WORK)
    return empty


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.hitherto"


@pytest.fixture(scope="module")
def fresh_space():
    """Gives an empty space of one store, which is much quicker than a store for each example."""
    names = itertools.count()
    with hitherto.open() as db:
        db.run(WORK)
        yield lambda: db.space(f"space {next(names)}")
