"""The evaluations, on small invented files whose scores can be worked out."""

import json

import pytest

from models import shown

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
