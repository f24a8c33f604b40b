"""The README and the docs. A page's examples run in order, in a folder that has `examples/`.

python    is run; `db` starts as a store in memory
hto       is a script, run on `db`
command   is a line for the shell that starts with `hitherto`
sql       is a query of the store in PostgreSQL
output    is what the block before it prints, where `...` stands for anything

With `--postgres`, the stores of the pages in `RECIPES` are kept there. `make docs` checks the links
of the pages in `docs/`.
"""

import doctest
import re
import shutil

import pytest
import typer

import hitherto
from helpers import ROOT
from hitherto.cli.main import app

README = (ROOT / "README.md").read_text(encoding="utf-8")
PAGES = {"README": README} | {
    path.relative_to(ROOT / "docs").with_suffix("").as_posix(): path.read_text(encoding="utf-8")
    for path in sorted((ROOT / "docs").rglob("*.md"))
}
BLOCK = r"((?:(?!```).*\n)*)```\n"
EXAMPLE = re.compile(
    rf"^```(python|hto|command|sql)\n{BLOCK}(?:\n```output\n{BLOCK})?", re.MULTILINE
)


def printed(language, code, names, cli, capsys):
    if language == "sql":
        with names["server"].connect() as connection:
            found = connection.execute(code.replace("hitherto.", "manual."))
            columns = [column.name for column in found.description]
            return f"{hitherto.Rows(columns, found.fetchall())}\n"
    if language == "command":
        lines = code.replace("\\\n", "").splitlines()
        return "".join(r.out + r.err for r in (cli(n.removeprefix("hitherto")) for n in lines))
    try:
        exec(code, names) if language == "python" else print(repr(names["db"].run(code)))
    except hitherto.Error as error:
        return f"error: {error}\n"
    return capsys.readouterr().out


ENGINES = {
    "how-to/backup": pytest.mark.embedded,
    "how-to/postgres": pytest.mark.postgres,
    "how-to/postgres-upkeep": pytest.mark.postgres,
    "reference/concurrency": pytest.mark.embedded,
    "reference/crashes": pytest.mark.embedded,
    "reference/cypher": pytest.mark.embedded,
    "reference/postgres-writers": pytest.mark.postgres,
    "reference/sql-views": pytest.mark.postgres,
    "reference/store": pytest.mark.embedded,
}
FRAMEWORKS = {
    "how-to/langgraph": ["langgraph"],
    "how-to/openai-agents": ["agents"],
    "reference/framework-items": ["agents", "langgraph"],
}
RECIPES = ["how-to/cookbook", "how-to/history-table", "how-to/index-editions"]


@pytest.mark.parametrize(
    "page", [pytest.param(page, marks=ENGINES.get(page, ())) for page in PAGES]
)
def test_examples(page, empty, cli, capsys, tmp_path, request):
    for module in FRAMEWORKS.get(page, ()):
        pytest.importorskip(module, reason="it needs the [examples] extra")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    names = {"__name__": __name__, "hitherto": hitherto, "db": empty}
    text = PAGES[page]
    if request.config.getoption("--postgres"):
        url = (server := request.getfixturevalue("postgres")).url
        names["server"] = server
        text = re.sub(
            r"postgresql://app@localhost/memory(\?schema=(\w+))?",
            lambda m: url(m[2] or "manual"),
            text,
        )
        if page in RECIPES:
            text = re.sub(r"(\w+)\.hitherto\b", lambda m: url(m[1]), text)
    for language, code, expected in EXAMPLE.findall(text):
        actual = printed(language, code, names, cli, capsys)
        assert expected or not actual.startswith("error"), actual
        assert doctest.OutputChecker().check_output(expected or "...", actual, doctest.ELLIPSIS), (
            actual
        )
    names["db"].close()


def test_the_pages_that_are_treated_apart_exist():
    assert {*ENGINES, *FRAMEWORKS, *RECIPES} <= PAGES.keys()


def test_the_links_of_the_readme():
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", README):
        file = ROOT / (target or "README.md")
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_command_and_public_name_is_in_the_manual():
    for name, command in typer.main.get_command(app).commands.items():
        for inner in getattr(command, "commands", [""]):
            assert f"{name} {inner}".strip() in PAGES["reference/commands"]
    for name in hitherto.__all__:
        assert re.search(rf":: hitherto.{name}\b", PAGES["reference/api"]), name
    manual = "\n".join(PAGES.values())
    for name in dir(hitherto.Database):
        assert name.startswith("_") or re.search(rf"[`.]{name}\b", manual), name


def test_the_map_of_the_code_names_every_file():
    page = PAGES["architecture"]
    mapped = {
        ROOT / "hitherto" / folder / name
        for folder, rest in re.findall(r"^\*\*`([\w./]+/)`\*\*\n\n((?:.+\n)+)", page, re.MULTILINE)
        for name in re.findall(r"`(\w+\.py)`", rest)
    }
    assert mapped == set((ROOT / "hitherto").rglob("[!_]*.py"))
