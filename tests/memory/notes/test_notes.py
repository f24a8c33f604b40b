"""Notes, and the lifecycle of what is recalled."""

import subprocess
import sys

import pytest

import hitherto
from helpers import BOTH_WAYS, column, stored_bytes, table
from models import bag_of_words, shown

HOBBIES = ["Green tea needs cool water.", "The bicycle has a flat tyre.", "My violin is from 1920."]


def recalled(db, question):
    return [hit.id for hit in db.recall(question).hits]


@pytest.mark.parametrize("first, second", [(9, 2), (2, 9)])
def test_the_more_important_note_ranks_higher(empty, first, second):
    empty.note("The spare key is red.", importance=first, id="first")
    empty.note("The spare key is blue.", importance=second, id="second")
    assert recalled(empty, "spare key")[0] == ("first" if first > second else "second")


def filing(request):
    """Links and evolves every neighbour that it is shown."""
    data = shown(request)
    numbers = list(map(int, data["neighbours"]))
    changes = [{"neighbour": n, "context": f"see: {data['note']}"} for n in numbers]
    return {"keywords": ["k"], "tags": ["Music"], "links": numbers, "evolutions": changes}


@pytest.mark.parametrize("embedder", [False, lambda texts: bag_of_words(texts, 384)])
@pytest.mark.parametrize("model", [False, True])
def test_only_the_related_note_is_linked_or_evolved(opening, embedder, model):
    db = opening(embedder=embedder, llm=model and hitherto.ScriptedLLM(note=filing))
    *_, violin = (db.note(text) for text in HOBBIES)
    note = db.note("The violin needs new strings.")
    assert (note.links, note.evolved) == ([violin.id], [violin.id] * model)
    assert model or "violin" in note.keywords


@BOTH_WAYS
def test_an_evolution_names_its_cause_and_rolls_back(opening):
    db = opening(llm=hitherto.ScriptedLLM(note=filing))
    old, new = db.note(HOBBIES[2]), db.note("The violin needs new strings.")
    db.roll_back_note(old.id)
    assert table(db, "notes #$id return text, context, cause", id=old.id)[-2:] == [
        (old.text, f"see: {new.text}", new.id),
        (old.text, "", "rollback to 2"),
    ]


def test_one_note_evolves_only_a_few_and_only_what_was_shown(opening):
    def greedy(request):
        reply = filing(request)
        return reply | {"links": [*reply["links"], 99, -1]}

    llm = hitherto.ScriptedLLM(note=greedy)
    db = opening(llm=llm)
    for text in [*(f"Violin lesson {n}." for n in range(5)), *(f"Topic{n}" for n in range(9))]:
        db.note(text)
    calls, note = len(llm.requests), db.note("Violin recital.")
    assert (len(note.evolved), len(llm.requests)) == (3, calls + 1)
    assert sum("not shown" in notice for notice in note.notices) == 2


def test_erasing_a_note_takes_what_it_wrote_into_others(path):
    with hitherto.open(path, llm=hitherto.ScriptedLLM(note=filing)) as db:
        kept, secret = db.note(HOBBIES[2]), db.note("The violin case opens with quillfern.")
        db.run("erase source $id", id=secret.id)
        assert b"quillfern" not in stored_bytes(path)
        assert recalled(db, "violin") == [kept.id] and not db.check()


def test_a_failing_model_loses_no_note(opening):
    note = opening(llm=hitherto.ScriptedLLM("no", "still no")).note("Tune the violin.")
    assert note.keywords == ("tune", "violin") and "without the model" in note.notices[0]


def test_tags_do_not_sprawl(empty):
    spellings = ["machine learning", "Machine-Learning", "machine_learnings", "machine lerning"]
    tags = {empty.note(f"Note {n}", tags=[tag]).tags for n, tag in enumerate(spellings)}
    assert tags == {("machine learning",)}
    assert empty.note("Other", tags=["c++", "c#"]).tags == ("c++", "c#")


def test_only_revise_changes_a_notes_content(empty):
    assert empty.note("Keep {braces}.", id="n").id == empty.note("Keep {braces}.", id="n").id
    with pytest.raises(hitherto.InvalidError, match="`revise`"):
        empty.note("Other words.", id="n")
    assert column(empty, "notes") == ["Keep {braces}."]


@BOTH_WAYS
def test_decay_spares_the_important_the_recent_and_the_used(db):
    db.run("""assert likes("Dana", "gin") learned 2015 as #old
        assert likes("Dana", "rum") learned 2015 as #used
        assert likes("Dana", "air") learned 2015 importance 9 as #vital
        assert likes("Dana", "tea") as #new""")
    db.recall("rum", 1, trace=True)
    assert [row.id for row in db.decay(dry_run=True)] == [row.id for row in db.decay()] == ["old"]
    assert recalled(db, "What does Dana like?")[-1] == "old" and not db.decay()
    assert [row.id for row in db.forget(below=0.1)] == ["old"]


@BOTH_WAYS
def test_forgetting_is_reversible_and_find_still_sees_it(db):
    db.run('assert likes("Dana", "tea") as #tea learned 2020')
    assert db.forget("tea", dry_run=True) and recalled(db, "tea") == ["tea"]
    db.forget("tea")
    assert (recalled(db, "tea"), column(db, "find likes()", "id")) == ([], ["tea"])
    assert db.recall("tea", known_at=2021).hits
    db.restore()
    assert recalled(db, "tea") == ["tea"]
    with pytest.raises(hitherto.NotFoundError):
        db.forget("missing")


def test_a_consolidated_note_shows_its_statements_as_they_stand(db):
    db.run(";".join(f'assert likes("Dana", "{x}") as #{x}' for x in ("tea", "gin", "rum")))
    assert db.consolidate(dry_run=True) and not db.query("notes")
    [row] = db.consolidate()
    assert len(db.query("find ?n contains ?s")) == len(row.contains) == 3 and not db.consolidate()
    db.run("retract #gin")
    context = db.recall("What does Dana like?").context
    assert "tea" in context and "gin" not in context


def test_merging_and_pruning_notes(cli):
    with hitherto.open("s") as db:
        db.note("Dana prefers short answers in the morning.", id="long")
        db.note("Dana prefers short answers.", id="short", tags=["style"])
        db.note("Dana never prefers short answers.", id="denial")
        db.note("Parking was free.", id="stale", at=2015)
    assert "short" in cli("tidy merge-notes s").out and "stale" in cli("tidy prune-notes s").out
    with hitherto.open("s") as db:
        assert table(db, "notes where not forgotten return id, tags order by id") == [
            ("denial", []),
            ("long", ["style"]),
        ]


def test_the_lifecycle_as_commands(cli):
    id = cli("note s 'Tune the violin.' --tag music").out.strip()
    cli(f"tidy forget s {id}")
    assert id not in cli("recall s violin").out
    cli("tidy restore s")
    assert id in cli("recall s violin").out
    cli("note s 'Tune the violin.' --tag strings")
    cli(f"tidy roll-back-note s {id}")
    assert "music" in cli("query s notes").out
    for command in ("decay", "consolidate"):
        assert "dry run" in cli(f"tidy {command} s --dry-run").err


def test_what_is_both_named_and_weak_is_forgotten_once(empty):
    for at in ("2020-01-01", "2020-06-01"):
        [statement] = empty.remember("I live in Oslo.", speaker="Dana", at=at).statements
    empty.decay()
    assert [row.id for row in empty.forget(statement.id, below=0.5)].count(statement.id) == 1


def test_listing_notes_does_not_load_the_index():
    db = "hitherto.open(llm=False, embedder=False)"
    code = f"import sys, hitherto; {db}.query('notes'); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
