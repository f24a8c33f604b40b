"""The ontology as Markdown, read back by a Markdown parser."""

import io
import json

from markdown_it import MarkdownIt

from helpers import BOTH_WAYS
from hitherto.exchange import markdown


def page(db, **clauses):
    """The diagram's lines, and the text of each row of the tables."""
    db.export(file := io.BytesIO(), "markdown", **clauses)
    tokens = MarkdownIt("commonmark").enable("table").parse(file.getvalue().decode())
    rows = []
    for token in tokens:
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline" and rows and token.level > 1:
            assert {child.type for child in token.children} <= {"text", "code_inline"}
            rows[-1].append("".join(child.content for child in token.children))
    [diagram] = (token.content for token in tokens if token.info == "mermaid")
    return [line.strip() for line in diagram.splitlines()], rows


@BOTH_WAYS
def test_it_has_each_declaration_with_its_use(db):
    db.run("""entity Company is Organization; rename fact likes to enjoys
        assert works_at("Dana", "Acme") from 2019; assert works_at("Bo", "Acme") from 2021""")
    diagram, rows = page(db, as_of="2020")
    assert {'t0["Person"]', 't1["Company"]', 't0 -->|"works_at"| t1', "t1 ==>|is| t2"} < {*diagram}
    assert ["Company", "Organization", "1", "1"] in rows
    assert ["enjoys", 'fact enjoys "{person:Person} likes {thing}"', "0", "likes"] in rows


def test_labels_and_descriptions_stay_text(empty):
    nasty = "| `x` ``` <b>&amp; *y* [z](u) \\ \x1b"
    label = f"{{end}} {nasty.replace('[z]', '')}"
    empty.run(f"fact _end_ {json.dumps(label)} description {json.dumps(nasty)}")
    diagram, rows = page(empty)
    assert rows[1][3] == nasty.replace("\x1b", "\\x1b") and "| `x` ``` <b>&amp;" in rows[1][1]
    assert any('(["#95;end#95;"])' in line for line in diagram)


def test_a_large_diagram_keeps_what_is_most_used(empty):
    empty.run("\n".join(f'fact p{n} "{{a:A{n}}} p{n} {{b:B{n}}}"' for n in range(300)))
    empty.run('assert p299("x", "y")')
    diagram, rows = page(empty)
    assert len(diagram) <= markdown.MOST_EDGES + 1 and "p299" in diagram[3]
    assert len(rows) == 902
