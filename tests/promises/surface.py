"""The public surface of whichever Hitherto is imported, one item to a line.

At a release, `python tests/promises/surface.py > tests/promises/release-N.txt` keeps it.
"""

import dataclasses
import inspect
import re
import runpy
import sys
from enum import Enum
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer

import hitherto
from hitherto.cli.main import app
from hitherto.extractors.tables.options import TableOptions
from hitherto.frameworks.openai_agents import HithertoSession
from hitherto.server.http import application

PACKAGE = Path(hitherto.__file__).parent
PLAIN = (str, int, float, type(None))


def surface():
    with hitherto.open(llm=False, embedder=False) as db:
        parts = python(db), command("hitherto", typer.main.get_command(app)), routes(db), tools(db)
        return sorted({*(line for part in parts for line in part), *frameworks(), *words()})


def python(db):
    for name in hitherto.__all__:
        yield f"name {name}"
        thing = getattr(hitherto, name)
        if inspect.isclass(thing):
            yield from members(thing)
        if name in ("open", "connect", "when", "LLM", "ScriptedLLM", "Embeddings", "Rows", "Error"):
            yield from arguments(name, thing)
    for value in returned(db):
        yield from members(type(value))
        yield from (f"attribute {type(value).__name__}.{n}" for n in own_attributes(value))
    for base in (hitherto.Entity, hitherto.Fact):
        if inspect.ismethod(keywords := base.__init_subclass__):
            yield from arguments(f"subclass-of-{base.__name__}", keywords)


def frameworks():
    for cls in (langgraph_store(), HithertoSession):
        yield f"name {cls.__module__}.{cls.__name__}"
        yield from members(cls)
        yield from arguments(cls.__name__, cls)


def langgraph_store():
    """`HithertoStore` on an empty base, so that it is listed alike with or without LangGraph."""
    base = SimpleNamespace(BaseStore=type("BaseStore", (), {}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "langgraph.store.base", base)
        file = str(PACKAGE / "frameworks/langgraph.py")
        return runpy.run_path(file, run_name="hitherto.frameworks.langgraph")["HithertoStore"]


def returned(db):
    """One of each type that a call returns, and of each inside those."""
    db.run('fact likes "{person} likes {thing}"; assert likes("Bo", "tea") from 2020')
    rows = db.query("find likes(?p, _) as ?s")
    recalled, remembered = db.recall("tea"), db.remember("Hello.")
    report = db.import_table([{"person": "Cy", "thing": ""}], predicate="likes", skip_bad=True)
    return [
        *(rows, rows[0], rows[0].p, rows[0].s, rows[0].valid_from, db.resolve("Bo")[0]),
        *(recalled, recalled.hits[0], remembered, remembered.usage, db.note("Tea is good.")),
        *(db.ask("tea?"), report, report.bad[0], db.ingest(Path(__file__), extract=False)),
        *(learned(), db.aio, db.tools(), hitherto.Error("")),
    ]


def learned():
    with hitherto.open(llm=hitherto.ScriptedLLM(), embedder=False) as db:
        return db.learn()


def own_attributes(value):
    return (name for name in getattr(value, "__dict__", ()) if name[0] != "_")


def members(cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("hitherto")]
    for base in cls.__mro__[1:-1]:
        if base.__name__ in hitherto.__all__ or (base not in ours and base.__name__[0] != "_"):
            yield f"base {cls.__name__} {base.__name__}"
    if dataclasses.is_dataclass(cls):
        yield f"base {cls.__name__} dataclass"
        yield from (f"attribute {cls.__name__}.{field.name}" for field in dataclasses.fields(cls))
    for position, name in enumerate(getattr(cls, "__match_args__", ())):
        yield f"field {cls.__name__}.{name} at {position}"
    for name in {name for base in ours for name in vars(base)}:
        member = inspect.getattr_static(cls, name)
        if name[0] != "_" and not name.startswith("model_"):
            yield f"attribute {cls.__name__}.{name}"
            if inspect.isfunction(member):
                yield from arguments(f"{cls.__name__}.{name}", member)


def arguments(owner, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for position, p in enumerate(parameters):
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            yield f"argument {owner} {p.kind.description}"
            continue
        if p.kind != p.POSITIONAL_ONLY:
            yield f"argument {owner} {p.name}"
        if p.kind != p.KEYWORD_ONLY:
            yield f"argument {owner} {p.name} at {position}"
        default = default_of(function, p)
        if default is p.empty:
            yield f"needs {owner} {p.name}"
        elif isinstance(default, PLAIN):
            yield f"default {owner} {p.name} = {str(default).removesuffix('.0')}"


def default_of(function, parameter):
    field = getattr(function, "__dataclass_fields__", {}).get(parameter.name)
    made = field and field.default_factory is not dataclasses.MISSING
    return field.default_factory() if made else parameter.default


def command(name, found):
    name = name.replace(" ", "/")
    yield f"command {name}"
    positional = [p for p in found.params if p.param_type_name == "argument"]
    yield from (f"operand {name} at {position}" for position in range(len(positional)))
    for p in found.params:
        label = f"operand-{positional.index(p)}" if p in positional else p.opts[0]
        flags = [] if p in positional else [*p.opts, *p.secondary_opts]
        yield from (f"flag {name} {flag}" for flag in flags)
        if isinstance(p.default, Enum):
            yield from (f"choice {name} {label} {choice.value}" for choice in type(p.default))
        if p.required:
            yield f"needs {name} {label}"
    for inner, own in getattr(found, "commands", {}).items():
        yield from command(f"{name} {inner}", own)


def routes(db):
    for route in application(db).routes:
        if route.path.startswith("/_"):
            continue
        for method in getattr(route, "methods", None) or ["GET"]:
            yield f"route {method} {route.path}"
        body = getattr(getattr(route, "endpoint", None), "__annotations__", {}).get("body")
        for name, field in body.model_fields.items() if body else ():
            yield f"argument {route.path} {name}"
            if field.is_required():
                yield f"needs {route.path} {name}"


def tools(db):
    for definition in db.tools().definitions:
        name, parameters = (definition["function"][key] for key in ("name", "parameters"))
        yield f"tool {name}"
        yield from (f"argument tool/{name} {own}" for own in parameters["properties"])
        yield from (f"needs tool/{name} {own}" for own in parameters.get("required", ()))


def words():
    """The language's keywords, the options of a table, and the environment's variables."""
    grammar = (PACKAGE / "dsl/grammar.lark").read_text(encoding="utf-8")
    yield from (f"keyword {word}" for word in re.findall(r'"([a-z][a-z_-]*)"i', grammar))
    yield from (f"argument Database.import_table {name}" for name in TableOptions.__annotations__)
    for file in PACKAGE.rglob("*.py"):
        found = re.findall(r'"((?:HITHERTO|OPENAI)_[A-Z_]+)"', file.read_text(encoding="utf-8"))
        yield from (f"variable {name}" for name in found)


if __name__ == "__main__":
    print(*surface(), sep="\n")
