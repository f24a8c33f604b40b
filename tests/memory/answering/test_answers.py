"""`ask`, its traces, and playbooks. The models are scripted, so this shows plumbing alone."""

import json

import pytest

import hitherto
from helpers import BOTH_WAYS, WORK, column, stored_bytes, table
from models import shown

QUESTION = "Where does Dana work?"
FACTS = """assert works_at("Dana", "Acme") from 2019 learned 2020 as #acme source "hr"
    assert works_at("Dana", "Globex") from 2023 learned 2023 as #globex"""
LESSON = "Check the dates of each job."


def calling(tool, input, **more):
    return {"calls": [{"tool": tool, "input": input}]} | more


def quoting(request):
    number, line = next(iter(shown(request)["evidence"].items()))
    return {"answer": f"{line.split(chr(34))[1]} [{number}]", "citations": [int(number)]}


@pytest.fixture
def asking(opening):
    def asking(**replies):
        usual = {
            "classify": {"topic": "jobs", "hard": True},
            "strategy": calling(
                "query", 'find works_at("Dana", ?e) as-of now', rejected=["recall"]
            ),
            "evaluation": lambda r: {"keep": list(map(int, shown(r)["found"])), "enough": True},
            "answer": quoting,
            "judge": {"verdict": "accept"},
            "reflect": {"insights": [LESSON], "helped": [1]},
            "curate": {"edits": [{"op": "add", "phase": "answer", "text": LESSON}]},
        }
        llm = hitherto.ScriptedLLM(**usual | replies)
        db = opening(llm=llm)
        db.run(WORK + FACTS)
        return db, llm

    return asking


def problems(db, answer):
    return " ".join(column(db, "trace #$id", "problem", id=answer.trace_id))


@BOTH_WAYS
def test_with_no_model_it_gives_the_evidence_and_says_so(db):
    db.run(FACTS)
    answer = db.ask(QUESTION, known_at=2021)
    assert "not an answer" in answer.text and not answer.answered
    assert [hit.id for hit in answer.citations] == ["acme"]


def test_an_easy_question_takes_one_retrieval(asking):
    db, llm = asking(classify={"topic": "jobs"})
    assert db.ask(QUESTION).text == "Dana works at Globex [1]"
    assert [request.task for request in llm.requests] == ["classify", "answer"]


@BOTH_WAYS
def test_the_loop_leaves_a_trace_of_why(asking):
    db, _ = asking()
    answer = db.ask(QUESTION)
    db.feedback(answer.trace_id, True, "quite")
    assert (answer.answered, answer.topic, answer.citations[0].id) == (True, "jobs", "globex")
    steps = db.query("trace #$id return phase, rejected", id=answer.trace_id)
    assert " ".join(step.phase for step in steps) == (
        "question classify strategy tools evaluation answer judge cited said feedback"
    )
    assert steps[2].rejected == ("recall",)


def test_no_tool_sees_past_the_time_clauses(asking):
    db, llm = asking(strategy=calling("query", 'find works_at("Dana", ?e) known-at 2024'))
    assert db.ask(QUESTION, known_at=2021).text == "Dana works at Acme [1]"
    assert "Globex" not in str(llm.requests)


def test_a_model_that_loops_is_stopped(asking):
    db, llm = asking(evaluation={"keep": [1], "enough": False}, judge={"verdict": "research"})
    answer = db.ask(QUESTION, max_steps=3)
    assert not answer.answered and len(llm.requests) <= 3 * 4 + 1
    assert "made before" in problems(db, answer) and "stopped by the budget" in problems(db, answer)


def test_the_budget_of_tokens(asking):
    db, _ = asking()
    answer = db.ask(QUESTION, max_tokens=700)
    assert answer.usage.tokens <= 700 and "budget of 700" in problems(db, answer)


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (calling("shell", "ls"), "there is no tool"),
        (calling("query", "retract #acme"), "write"),
        (calling("query", "find works_ta()"), "did you mean"),
        (calling("page", "7"), "not the number of a chunk"),
    ],
)
def test_a_bad_call_is_told_to_the_model(asking, call, told):
    db, llm = asking(strategy=[call, calling("recall", QUESTION)])
    answer = db.ask(QUESTION)
    assert answer.answered and told in problems(db, answer)
    assert told in str(shown(llm.requests[2])["tried"])


def test_it_cites_only_what_it_retrieved(asking):
    invented = {"answer": "At Initech [9].", "citations": [9]}
    db, _ = asking(answer=[invented, {"answer": "At Globex [1][7].", "citations": [1, 7]}])
    answer = db.ask(QUESTION)
    assert (answer.text, [hit.id for hit in answer.citations]) == ("At Globex [1].", ["globex"])
    assert "never shown: 9" in problems(db, answer)


def test_the_judge_can_send_an_answer_back(asking):
    db, llm = asking(judge=[{"verdict": "reword", "reason": "too curt"}, {"verdict": "accept"}])
    assert db.ask(QUESTION).answered
    assert shown(llm.requests[-2])["objection"] == "too curt"


def test_it_says_when_the_store_does_not_know(asking):
    db, _ = asking(answer={"answer": "", "citations": [], "known": False})
    assert db.ask("What does Dana earn?").text == "The store does not know."


def test_a_failing_model_leaves_the_evidence(asking):
    db, _ = asking(strategy=TimeoutError("slow"))
    answer = db.ask(QUESTION)
    assert "slow" in answer.error and answer.citations and not answer.answered


def test_a_page_and_a_callers_own_tool(asking, tmp_path):
    def weather(place):
        """The weather in a place."""
        return f"rain in {place}"

    calls = [calling("words", "leave"), calling("page", "1"), calling("weather", "Oslo")]
    more = {"keep": [1], "enough": False}
    db, llm = asking(
        strategy=calls,
        evaluation=[{"keep": [], "enough": False}, more, {"keep": [3], "enough": True}],
        summarise={"summary": ""},
    )
    (file := tmp_path / "rules.md").write_text("# A\n\nLeave is short.\n\n# B\n\nPay is low.")
    db.ingest(file, extract=False)
    db.ask("Anything?", tools=[weather])
    assert len(shown(llm.requests[-2])["evidence"]) == 2 and "rain in Oslo" in str(llm.requests[-2])


def test_stale_answers_and_precedents(asking):
    db, _ = asking()
    first, second = db.ask(QUESTION), db.ask("Who employed Dana at first?", known_at=2021)
    db.run("correct #globex until 2025")
    assert table(db, "traces where stale return id, changed") == [
        (first.trace_id, ["#globex corrected"])
    ]
    assert column(db, 'traces "Who employed Bo?"', "id") == [second.trace_id]


@BOTH_WAYS
def test_a_lesson_from_feedback_reaches_the_next_question_of_its_class(asking):
    classes = [{"topic": topic} for topic in ("jobs", "jobs", "Job", "travel")]
    db, llm = asking(classify=classes)
    db.feedback(db.ask(QUESTION).trace_id, False, "She had left.")
    db.ask(QUESTION)
    assert shown(llm.requests[-1])["guidance"] == [] and db.learn().traces == 1
    taught = db.ask(QUESTION)
    assert shown(llm.requests[-1])["guidance"] == [LESSON]
    db.ask(QUESTION)
    assert shown(llm.requests[-1])["guidance"] == []
    db.feedback(taught.trace_id, True, learn=True)
    assert table(db, "playbook return text, helped") == [(LESSON, 1)]


def test_repeats_collapse_and_guidance_fits(asking):
    db, llm = asking(classify={"topic": "jobs"})
    endings = ["first", "always", "carefully", "twice", "again", "early"]
    openings = ["Check", "Please check", "Do check", "You should check", "Be sure to check"]
    repeats = {
        db.teach(f"{a} the dates of each job {b}.", "jobs") for a in openings for b in endings
    }
    for n in range(30):
        db.teach(" ".join(f"advice{n}x{k}" for k in range(6)), "jobs")
    db.ask(QUESTION)
    guidance = shown(llm.requests[-1])["guidance"]
    assert len(repeats) == 1 and len(db.query('playbook "jobs"')) == 30
    assert 0 < len(guidance) <= 5 and len(" ".join(guidance)) / 4 <= 150


def test_a_curator_makes_small_edits_alone(asking):
    drops = [{"op": "drop", "items": [n]} for n in (99, 1, 2, 3, 4, 5)]
    db, _ = asking(curate={"edits": drops})
    for n in range(5):
        db.teach(f"advice{n}", "jobs")
    learned = db.feedback(db.ask(QUESTION).trace_id, False, learn=True)
    assert len(db.query("playbook")) == 3 and len(learned.notices) == 2


def test_a_playbook_is_edited_compared_rolled_back_and_exported(cli):
    first = cli("playbook teach s 'Give dates.' --topic jobs").out.strip()
    then = json.loads(cli("query s lessons --format json").out)[0]["learned_at"]
    cli(f"playbook teach s 'Give exact dates.' --id {first}")
    second = cli("playbook teach s 'Name the source.' --topic jobs").out.strip()
    changes = json.loads(cli(f"playbook diff s {then} --format json").out)
    assert [(c["change"], c["was"]) for c in changes] == [
        ("reworded", "Give dates."),
        ("added", None),
    ]
    cli(f"playbook drop s {second}")
    cli(f"playbook roll-back s {then}")
    assert "Give dates." in cli("playbook show s").out
    skill = cli("playbook export s --topic jobs").out
    assert skill.startswith("---\nname: answering-jobs\n") and "- Give dates." in skill


def test_pruning_keeps_lessons_and_unread_feedback(asking):
    db, _ = asking()
    _, learned, unread = (db.ask(QUESTION).trace_id for _ in range(3))
    db.feedback(learned, False, learn=True)
    db.feedback(unread, False)
    assert db.prune_traces("2999", dry_run=True) == db.prune_traces("2999") == 2
    assert (column(db, "traces", "id"), column(db, "playbook")) == ([unread], [LESSON])
    assert not db.check()


def test_erasure_reaches_traces_and_lessons(path, endpoint):
    replies = [
        {"topic": "jobs"},
        quoting,
        {"insights": ["x"]},
        {"edits": [{"op": "add", "text": "Mind Quillfern."}]},
    ]
    with hitherto.open(path, llm=endpoint.llm(*replies)) as db:
        db.run(WORK + 'assert works_at("Dana", "Quillfern")')
        db.feedback(db.ask(QUESTION).trace_id, False, "Not Quillfern.", learn=True)
        db.teach("Be brief.")
        db.run('erase "Quillfern"')
        assert b"quillfern" not in stored_bytes(path).lower()
        assert column(db, "playbook") == ["Be brief."]


def test_the_commands(cli, named_model):
    cli("run s -", WORK + FACTS)
    named_model.replies += [{"topic": "jobs"}, quoting, {"insights": []}]
    result = cli(f"ask s '{QUESTION}' --as-of 2020")
    assert result.out.splitlines() == ["Dana works at Acme [1]", "[1] Dana works at Acme (acme)"]
    cli(f"feedback s {result.err.split('trace ')[1].split(';')[0]} --wrong")
    assert "learned from 1 trace" in cli("learn s").err
    assert "no trace" in cli("feedback s missing --correct", status=1).err
    assert "1" in cli("tidy prune-traces s --before 2999").err
