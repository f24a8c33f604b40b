"""The evaluations, on small invented files whose scores can be worked out."""

import json

import pytest

from models import said, says, shown

ARTICLE = {
    "entity": "Ada Quill",
    "paragraphs": ["Ada Quill worked at Acme from 1990 to 1995 .", "Later came Globex ."],
    "facts": [
        {
            "question": "Where did Ada Quill work in 1992?",
            "answer": "Acme",
            "from": "1990",
            "to": "1996",
            "paragraph": 0,
        },
        {
            "question": "Where did Ada Quill work in 1999?",
            "answer": "Initech",
            "from": "1997",
            "to": "2000",
            "paragraph": 1,
        },
    ],
}
TURNS = [
    {"speaker": "Ann", "dia_id": f"D1:{n}", "text": t}
    for n, t in enumerate(["My kayak is red.", "Hi."])
]
LOCOMO = {
    "conversation": {"session_1": TURNS, "session_1_date_time": "1:56 pm on 8 May, 2023"},
    "qa": [
        {
            "question": "What colour is the kayak?",
            "answer": "red",
            "evidence": ["D1:0"],
            "category": 4,
        },
        {"question": "Whose yacht?", "evidence": ["D1:1"], "category": 5},
    ],
}


@pytest.fixture
def evaluate(cli, tmp_path):
    def evaluate(command, *items):
        (tmp_path / "file.jsonl").write_text("\n".join(map(json.dumps, items)))
        return json.loads(cli(f"evaluate {command} file.jsonl --format json").out)

    return evaluate


def test_names(cli, tmp_path):
    (tmp_path / "names.csv").write_text(
        "canonical,variant\nRobert Quillan,Bob Quillan\nAda Voss,The Countess\n"
    )
    [row] = json.loads(cli("evaluate names names.csv --format json").out)
    assert (row["precision"], row["recall"]) == (1, 0.5)


def test_dates(evaluate):
    cases = [
        {
            "text": text,
            "expression": text,
            "reference": "2024-06-15T00:00",
            "expected": [{"value": "2024-06-14"}],
        }
        for text in ("yesterday", "tomorrow", "soon", "a day ago")
    ]
    row = evaluate("dates", *cases)[0]
    assert (row["right"], row["wrong"], row["no_answer"]) == (0.5, 0.25, 0.25)


def test_extraction_and_chunks(evaluate):
    [row] = evaluate("extraction", ARTICLE)
    assert (row["found"], row["right_start_year"], row["right_end_year"]) == (0.5, 0.5, 0)
    assert evaluate("recall", ARTICLE)[0]["top_5"] == 0.5


STORIES = """Invented.

== a move
2024-01-01 Ana: I live in Oslo.
2024-06-01 Ana: Rome it is, then.
+ 2024-02-01 ana oslo
+ 2024-07-01 ana rome|roma
- 2024-07-01 oslo
- 2024-07-01 bergen
- 2024-07-01 lima
- 2024-07-01 ana lima
"""


def test_stories(cli, tmp_path):
    (tmp_path / "a.stories").write_text(STORIES)
    result = cli("evaluate extraction a.stories --format json")
    [row] = json.loads(result.out)
    assert (row["found"], row["wrong"]) == (0.5, 0.25) and "line 7" in result.err
    for bad in ("Ana moved", "+ 2024 (", "+ soonish ana", "2024-13-01 Ana: Hi."):
        (tmp_path / "a.stories").write_text(STORIES + bad)
        assert "a.stories, line 12" in cli("evaluate extraction a.stories", status=1).err


def test_a_story_may_spell_its_accents_as_marks(cli, tmp_path):
    story = "== a\n2024-03-03 Zoe\u0308: I work at Acme.\n+ 2024-04-01 zoe\u0308 acme"
    (tmp_path / "a.stories").write_text(story)
    assert json.loads(cli("evaluate extraction a.stories --format json").out)[0]["found"] == 1


def test_a_relation_with_no_name_is_pointed_out(cli, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"relations": [{"label": ""}], "sentences": []}))
    assert "relations[0].label" in cli("evaluate extraction a.json", status=1).err


def test_triples(evaluate, named_model):
    relations = [{"label": "birthPlace", "range": "Place"}, {"label": "height", "range": "number"}]
    triples = [
        {"sub": "Ada_Quill", "rel": "birthPlace", "obj": "The_Hague_(city)"},
        {"sub": "Ada_Quill", "rel": "height", "obj": "170.0"},
        {"sub": "Bo_Quill", "rel": "height", "obj": "180"},
    ]
    sentence = {"sent": "Ada Quill, 170 cm, comes from The Hague.", "triples": triples}
    named_model.always = says(
        said("Ada Quill", "birth_place", "The Hague"), said("Ada Quill", "height", "170 cm")
    )
    [row] = evaluate("extraction", {"relations": relations, "sentences": [sentence]})
    assert (row["precision"], row["recall"], row["f1"]) == (1, 0.6667, 0.8)


def test_recall(cli, evaluate):
    assert evaluate("recall", LOCOMO)[-1] == {
        "category": "all",
        "questions": 1,
        "top_5": 1,
        "top_10": 1,
        "top_20": 1,
    }
    cli("run s -", 'assert "{Ann} owns a {kayak}" as #kayak')
    asked = {"question": "Who owns a kayak?", "evidence": "kayak"}
    assert evaluate("recall --store s", asked, asked | {"known_at": 2020})[0]["top_5"] == 0.5


def test_answers_three_ways(cli, evaluate, named_model):
    """This model is right only when it has been given a lesson."""
    replies = {
        "classify": lambda _: {"topic": "boats"},
        "strategy": lambda _: {"calls": [{"tool": "recall", "input": "kayak"}]},
        "evaluation": lambda _: {"keep": [1], "enough": True},
        "answer": lambda data: {"answer": "Ann" if data["guidance"] else "Bo", "citations": [1]},
        "judge": lambda _: {"verdict": "accept"},
        "grade": lambda data: {"correct": data["given"] == data["expected"]},
        "reflect": lambda _: {"insights": ["Read."]},
        "curate": lambda _: {"edits": [{"op": "add", "phase": "answer", "text": "Read."}]},
    }
    named_model.always = lambda r: replies[r["response_format"]["json_schema"]["name"]](shown(r))
    cli("run s -", 'assert "{Ann} owns a {kayak}"')
    rows = evaluate("answers --store s", *[{"question": "Whose kayak?", "answer": "Ann"}] * 2)
    assert [(row["accuracy"], row["calls_each"]) for row in rows if row["way"] != "training"] == [
        (0, 2),
        (0, 5),
        (1, 5),
    ]
    assert cli("query s traces --format json").out == "[]\n"


@pytest.mark.parametrize("command", ["dates", "extraction", "recall --store s"])
def test_a_file_of_another_form_is_named(cli, tmp_path, command):
    cli("run s -", "entity A")
    (tmp_path / "odd.json").write_text('[{"question": 5}]')
    assert "odd.json" in cli(f"evaluate {command} odd.json", status=1).err
