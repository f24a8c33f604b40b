"""The commands. Most run in this process; a few check what only a real one can."""

import json
import signal
import subprocess
import sys

import pytest
from rich.console import Console

import hitherto
from helpers import ROOT
from hitherto.cli.charts import chart
from hitherto.cli.drawing import Drawing
from hitherto.cli.repl.help import TOPICS, help_text
from hitherto.graph.search.indexes import SearchIndexes
from hitherto.store.disk.backend import DiskStore
from hitherto.store.disk.journal import Journal

JOBS = '--predicate job --label "{person} works at {employer}"'


@pytest.fixture
def team(cli):
    cli("run team -", (ROOT / "examples/team.hto").read_text())


def test_formats_and_parameters(cli, team):
    query = "query team 'find works_at($who, ?e) as-of $year return ?e' -p who=Dana -p year=2022"
    assert json.loads(cli(f"{query} --format json").out) == [{"e": "Acme"}]
    assert cli(f"{query} --format jsonl").out == '{"e": "Acme"}\n'
    assert cli(f"{query} --format csv").out == cli(query).out == "e\nAcme\n"


def test_notices_go_to_standard_error(cli, team):
    result = cli("query team 'about \"Danna\"' --format json")
    assert (result.out, 'did you mean "Dana"' in result.err) == ("[]\n", True)


@pytest.mark.parametrize("format", ["table", "json", "jsonl", "csv"])
def test_no_text_steers_the_terminal(cli, format):
    cli("run s -", 'assert "{=1+1\\u001b[2J\\u009b} is [red]odd"')
    out = cli(f"query s 'find * return text' --format {format}").out
    assert "[red]odd" in out and not {"\x1b", "\x9b"} & set(out)
    assert ("'=1+1" in out) == (format == "csv")


@pytest.mark.parametrize(
    ("line", "stdin", "status", "message"),
    [
        ("query new/s 'find *'", "", 1, "there is no store"),
        ("recall new/s tea", "", 1, "there is no store"),
        ("export new/s", "", 1, "there is no store"),
        ("run new/s -", "find *", 1, "there is no store"),
        ("run new/s -", 'assert "{a} is"\nretract #x', 1, "line 2"),
        ("run new/s missing.hto", "", 1, "cannot read missing.hto"),
        (f"import new/s missing.csv {JOBS}", "", 1, "cannot read missing.csv"),
        (f"import new/s a.csv {JOBS} --dayfirst --monthfirst", "", 2, "together"),
        (f"import new/s {ROOT}/examples/terms.csv", "", 2, "--predicate"),
        ("query new/s 'find *' -p oops", "", 2, "NAME=VALUE"),
        ("query new/s 'find *' --format xml", "", 2, "xml"),
        ("export new/s --format xml", "", 2, "xml"),
        ("repl new/s", "schema", 0, "no store"),
    ],
)
def test_only_a_write_creates_a_store(cli, tmp_path, line, stdin, status, message):
    assert message in cli(line, stdin, status).err
    assert not list(tmp_path.iterdir())


def test_import(cli, tmp_path):
    (tmp_path / "a.csv").write_text("person,employer,since\nBo,Acme,2020\nCy,,2020\n")
    line = f"import s a.csv {JOBS} --from since"
    assert "a.csv, line 3" in cli(line, status=1).err
    assert cli(f"{line} --skip-bad --dry-run").out == "Bo works at Acme from 2020\n"
    assert not (tmp_path / "s").exists()
    assert "a.csv, line 3" in cli(f"{line} --skip-bad --space hr").err
    assert cli("query s 'find * return text' --space hr").out == "text\nBo works at Acme\n"
    assert cli("query s 'find * return text'").out == "text\n"


def test_export_then_import(cli, tmp_path):
    cli("run a - --timezone Asia/Tokyo", 'assert "{Bo} is in" from 2020-01-01')
    (tmp_path / "a.jsonl").write_text(cli("export a").out)
    cli("import b a.jsonl")
    assert cli("export b").out == cli("export a").out


def test_recall(cli, team):
    line = "recall team 'where does Dana work?' -k 1 --as-of 2023-04"
    assert "Globex" in cli(f"{line} --known-at 2023-04").out
    assert '- "Dana works at Acme" (from 2019 until 2023-05' in cli(f"{line} --context").out
    assert "words +" in cli(f"{line} --why").out


def test_the_demo_gives_three_answers_to_one_question(cli):
    out = cli("demo").out
    answers = out.partition("5/7")[2].partition("6/7")[0]
    assert [line.split()[0] for line in answers.splitlines() if "  20" in line] == [
        "Acme",
        "Globex",
        "Acme",
    ]
    assert 'took "Dana Whitfeild" to be "Dana Whitfield"' in out


def test_the_demo_keeps_its_store_and_never_writes_to_another(cli):
    cli("demo kept")
    assert "Globex" in cli("query kept 'find works_at(\"Dana Whitfield\") as-of now'").out
    assert "there is something at kept already" in cli("demo kept", status=1).err


def test_the_repl_on_a_pipe(cli, team):
    script = """
    find works_at("Dana",
        ?e)
      as-of 2022
      return ?e
    pin as-of 2023-04 known-at 2023-04
    find works_at("Dana", ?e) return ?e
    fnd *
    unpin
    erase "Alex"
    find lives_in(?p) return ?p
    erase "Alex"
    yes
    find lives_in(?p) return ?p
    """
    result = cli("repl team --format csv", script, status=1)
    assert result.out.split() == [
        *("e", "Acme", "e", "Globex", "p", "Alex"),
        *("entities,statements,messages,claims", "2,3,0,5", "p"),
    ]
    assert "line 8, column 5" in result.err and "nothing was erased" in result.err


def test_the_examples_in_the_help_run(empty):
    for topic in ("", *TOPICS):
        for line in help_text(topic).replace("\n    ", " ").splitlines():
            if line.startswith("  "):
                assert not [n for n in empty.run(line).notices if "no entity" in n], line
    assert help_text("merge") == TOPICS["names"]
    for word in ("where", "order by", "optional", "each", "rule", "entities", "median", "source"):
        assert word in help_text(word)
    assert help_text("where").startswith("`where`")


def test_the_repl_imports_and_exports(cli, tmp_path):
    (tmp_path / "my jobs.csv").write_text("who,firm,start\nAnn,Acme,2010\nBo,Acme,2020\n")
    script = """
import "my jobs.csv" --predicate at --label "{who} is at {firm}" --from start
import missing.csv --predicate at
import "my jobs.csv" --predicat at
pin as-of 2015
export graph.csv
export window.csv --valid-during 2020
export staff.jsonl find at(?who)
  return ?who
export staff.jsonl find at(?who) --as-of 2030
export staff.jsonl find at(?who); find at(_, ?firm)
export staff.jsonl find at(?who); retract at("Ann")
"""
    errors = cli("repl", script, status=1).err
    assert "imported 2 rows" in errors and "missing.csv" in errors and "--predicate" in errors
    assert "Ann" in (graph := (tmp_path / "graph.csv").read_text()) and "Bo" not in graph
    assert "Bo" in (tmp_path / "window.csv").read_text()
    assert (tmp_path / "staff.jsonl").read_text() == '{"who": "Ann"}\n'


def test_a_directive_is_not_lost_after_a_wrong_statement(cli):
    script = (
        'find * where id == 1\nspace other\nassert "{Zed} naps"\nformat csv\nfind * return space'
    )
    assert cli("repl", script, status=1).out.split()[-1] == "other"


def test_a_series_is_charted(empty):
    empty.run(
        """fact n "{k:text} {n:number}"
        assert n("a", 10) from 2001 until 2002; assert n("a", 5) from 2003 until 2004
        assert n("b", 1) from 2001"""
    )
    series = "find n(?k, ?n) as-of each year 2001..2003 "
    alone = series + 'where ?k = "a" return period, sum(?n)'
    assert chart(empty.query(alone), 80) == [
        *("10 │████", "   │████", "   │████    ▄▄▄▄", "   │████    ████", " 0 │████    ████"),
        "    2001    2003",
    ]
    assert chart(empty.query(alone + " - 6"), 80)[:5] == [
        *(" 4 │████", "   │████", "   │████", " 0 │████", "-1 │        ████")
    ]
    assert chart(empty.query(series + "return period, ?k, ?n"), 80) == [
        *("a │████    ▄▄▄▄", "b │▁▁▁▁▁▁▁▁▁▁▁▁", "   2001    2003", "   n: from 0 to 10")
    ]
    assert chart(empty.query(series + "return period, ?n"), 80) == []


@pytest.mark.slow
def test_a_store_held_by_another_process(path):
    with hitherto.open(path):
        command = [sys.executable, "-m", "hitherto", "query", path, "find *"]
        result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "open in another process" in result.stderr


def test_help_does_not_load_the_store():
    code = "import sys, hitherto.cli.main; print({'kuzu', 'numpy', 'lark'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("own", ["?certain", "?c as certain"])
def test_only_the_built_in_certain_marks_rows(empty, own):
    empty.run('fact v "{a} v {ok:boolean}"; assert v("P", false) from 2010')
    console = Console(width=80, record=True)
    rows = empty.query(f"find v(?a, {own.split()[0]}) as-of 2019 return ?a, {own}")
    Drawing(rows, console=console).print()
    assert "false" in (text := console.export_text()) and "~" not in text


@pytest.mark.parametrize("width", [20, 200])
def test_an_uncertain_row_is_marked_however_narrow_the_terminal(empty, width):
    empty.run('assert "{a} runs" from 2019; assert "{b} runs" from 2010')
    console = Console(width=width, record=True)
    Drawing(empty.query("find * as-of 2019-06"), console=console).print()
    assert console.export_text().count("~") == 2  # the row, and the note below


def test_a_refused_import_into_a_new_store_gives_only_its_error(cli, tmp_path, caplog):
    (tmp_path / "a.csv").write_text("person,employer,since\nAnn,Acme,junk\n")
    assert "junk" in cli(f"import new/s a.csv {JOBS} --from since", status=1).err
    assert (caplog.messages, (tmp_path / "new").exists()) == ([], False)


@pytest.mark.parametrize(
    ("owner", "step", "said"),
    [
        (Journal, "confirm", "had been committed"),
        (SearchIndexes, "store", "had been committed"),
        (DiskStore, "close", "imported 30 rows"),
    ],
)
def test_ctrl_c_that_is_too_late_for_an_import_says_so(
    cli, tmp_path, monkeypatch, small_parts, owner, step, said
):
    def interrupted(*arguments):
        monkeypatch.setattr(owner, step, real)
        signal.raise_signal(signal.SIGINT)
        return real(*arguments)

    real = getattr(owner, step)
    monkeypatch.setattr(owner, step, interrupted)
    (tmp_path / "a.csv").write_text("person,employer\n" + "".join(f"p{n},f\n" for n in range(30)))
    assert said in cli(f"import s a.csv {JOBS}", status=130).err
    assert cli("query s 'find * return count(*) as n'").out == "n\n30\n"


def test_embed_says_if_there_is_no_embedder(cli, team):
    assert "there is no embedder" in cli("embed team", status=1).err
