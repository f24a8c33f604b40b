import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hitherto
from helpers import BOTH_WAYS, column, table
from models import said, says, shown

pytestmark = BOTH_WAYS


def tell(db, *texts):
    """Have Dana say some texts, a year apart, as `m1`, `m2` and so on."""
    for n, text in enumerate(texts, 1):
        db.remember(text, speaker="Dana", at=f"{2019 + n}-06-15", id=f"m{n}", conversation="c")


def holding(db, clauses="as-of now"):
    return set(column(db, f'about "Dana" {clauses}'))


def test_a_message_is_replaced_and_the_old_one_stays_known(empty):
    tell(empty, "I live in Oslo.")
    before = empty.recall("Dana").recorded_at
    report = empty.revise("m1", "I live in Bergen.")
    assert [str(s) for s in report.statements] == ["Dana lives in Bergen"]
    assert report.notices == ['took back "Dana lives in Oslo"']
    item = empty.get("m1")
    assert (item.text, item.speaker, str(item.at)[:10]) == (
        "I live in Bergen.",
        "Dana",
        "2020-06-15",
    )
    assert "Oslo" not in (now := empty.recall("Where does Dana live?").context)
    assert 'said by "Dana" on 2020-06-15; revised' in now and "since" not in now
    for clause in ("known_at", "recorded_at"):
        then = empty.recall("Where does Dana live?", **{clause: before}).context
        assert "I live in Oslo." in then and "Bergen" not in then and "since" not in then
    assert empty.get("m1", known_at=before).text == "I live in Oslo."
    assert holding(empty, "known-at 2021") == {"Dana lives in Oslo"}
    assert holding(empty, "as-of 2021") == {"Dana lives in Bergen"}
    assert column(empty, "messages") == ["I live in Bergen."]
    assert column(empty, "messages known-at 2021") == ["I live in Oslo."]
    assert not empty.pending() and not empty.check()


def test_an_old_message_that_is_put_right_does_not_end_a_later_fact(empty):
    tell(empty, "I live in Oslo.", "I moved to Paris.")
    empty.revise("m1", "I live in Bergen.")
    assert holding(empty) == {"Dana lives in Paris"}
    assert holding(empty, "as-of 2020-07 certainly") <= {"Dana lives in Bergen"}
    context = empty.recall("Where does Dana live?").context
    assert 'since ended: "Dana lives in Bergen"' in context
    assert context.index("I live in Bergen") < context.index("I moved to Paris")


@pytest.mark.parametrize("text", ["I work at Acme!", "I have worked at Acme since 2015."])
def test_what_a_later_message_ended_stays_ended(empty, text):
    tell(empty, "I work at Acme.", "I left Acme.")
    [statement] = empty.revise("m1", text).statements
    assert holding(empty) == set()
    assert empty.get(statement.id).sources == ("m2", "m1")


def test_an_ending_is_taken_back_or_dated_from_when_it_was_said(empty):
    tell(empty, "I work at Acme.", "I left Acme last month.")
    empty.revise("m2", "I like Acme.")
    assert "Dana works at Acme" in holding(empty)
    empty.revise("m2", "I left Acme yesterday.")
    assert table(empty, "find works_at(_, _) return valid_to") == [("2021-06-14",)]
    assert holding(empty) == set()


def test_a_statement_with_another_source_stays(empty):
    tell(empty, "I like chess.", "I like chess.")
    assert not empty.revise("m1", "I like tea.").notices
    assert holding(empty) == {"Dana likes chess", "Dana likes tea"}


TEXTS = st.sampled_from(
    [f"I live in {city}." for city in ("Oslo", "Rome", "Lima")]
    + ["I like tea.", "I like chess.", "I work at Acme.", "I work at Globex.", "Hello there."]
    + ["I moved to Rome last month.", "I joined Acme yesterday.", "I left Acme."]
)


def test_revising_gives_what_saying_it_so_at_first_would_have(opening):
    @given(
        st.lists(TEXTS, min_size=3, max_size=3),
        st.lists(st.tuples(st.integers(0, 2), TEXTS), max_size=3),
    )
    def check(texts, revisions):
        revised, fresh = (root.space(f"{name}{next(numbers)}") for name in "ab")
        tell(revised, *texts)
        for place, text in revisions:
            revised.revise(f"m{place + 1}", text)
            texts[place] = text
        tell(fresh, *texts)
        assert holding(revised) == holding(fresh)
        # The other messages are not read again, so a date may be less precise, but never wrong.
        for then in ("as-of 2020-06-16", "as-of 2021-06-16"):
            assert holding(revised, f"{then} certainly") <= holding(fresh, then)
            assert holding(fresh, f"{then} certainly") <= holding(revised, then)

    root, numbers = opening(), iter(range(10**6))
    check()
    assert not root.check()


def test_revisions_survive_the_claims_file_and_a_retry_of_the_first_text(empty, tmp_path):
    tell(empty, "I live in Oslo.", "I moved to Paris.")
    empty.revise("m1", "I live in Bergen.", metadata={"fixed": True})
    tell(empty, "I live in Oslo.")
    empty.export(file := tmp_path / "claims.jsonl")
    with hitherto.open() as copy:
        copy.import_claims(file)
        assert copy.messages() == empty.messages()
        assert copy.query('about "Dana"') == empty.query('about "Dana"')
    assert [m.text for m in empty.messages()] == ["I live in Bergen.", "I moved to Paris."]


def test_the_model_reads_a_revision_as_it_would_have_the_message(opening):
    llm = hitherto.ScriptedLLM(
        says(said("I", "lives_in", "Oslo")), says(), OSError("down"), says(), says()
    )
    tell(db := opening(llm=llm), "I live in Oslo.", "It rains.")
    with pytest.raises(hitherto.ModelError, match="flush"):
        db.revise("m1", "I live in Bergen.")
    assert db.pending() == ["m1"] and holding(db) == set()
    db.flush()
    first, again = shown(llm.requests[0]), shown(llm.requests[3])
    assert str(again) == str(first).replace("Oslo", "Bergen")
    db.remember("Still wet.", speaker="Dana", conversation="c")
    assert "Bergen" in str(last := shown(llm.requests[-1])) and "Oslo" not in str(last)


def test_a_revision_can_bring_its_own_statements(empty):
    tell(empty, "Acme pays me.")
    empty.revise("m1", "Globex pays me.", statements=[said("I", "works_at", "Globex")])
    assert holding(empty) == {"Dana works at Globex"}


def test_a_note_is_replaced_with_its_links(empty):
    violin = empty.note("Dana plays the violin.", at="2020", tags=["music"], metadata={"a": 1})
    strings = empty.note("The violin needs new strings.", at="2021")
    drums = empty.note("The drums are in the cellar.", at="2021")
    assert strings.links == [violin.id]
    empty.revise(violin.id, "Dana plays the {drums}.")
    assert [hit.id for hit in empty.recall("violin").hits] == [strings.id]
    assert [h.text for h in empty.recall("plays", known_at="2022").hits] == [violin.text]
    assert table(
        empty, "notes where id = $id return text, tags, links, metadata", id=violin.id
    ) == [("Dana plays the {drums}.", ["music"], [drums.id], {"a": 1})]
    assert column(empty, "notes #$id", id=violin.id) == [violin.text, "Dana plays the {drums}."]
    assert empty.note(violin.text, metadata={"a": 1}).id != violin.id
    assert not empty.check()


def test_metadata_alone_is_replaced(empty):
    empty.remember("I like tea.", id="m1", at="2020", metadata={"a": 1})
    assert not empty.revise("m1", metadata={"b": 2}).statements
    assert {hit.kind for hit in empty.recall("tea", where={"b": 2}).hits} == {"fact", "message"}
    assert not empty.recall("tea", where={"a": 1}).hits
    assert len(empty.recall("tea", where={"a": 1}, known_at="2021").hits) == 2
    empty.revise("m1", metadata={})
    assert empty.get("m1").metadata == {}


def test_what_cannot_be_revised_is_refused(empty):
    [statement] = empty.remember("I like tea.", id="m1").statements
    for arguments, error, words in (
        (("m9", "x"), hitherto.NotFoundError, "m9"),
        ((statement.id, "x"), hitherto.InvalidError, "revise the message"),
        (("m1",), hitherto.InvalidError, "give the new text"),
        (("m1", " "), hitherto.InvalidError, "empty"),
        (("m1", 5), hitherto.InvalidError, "must be text"),
    ):
        with pytest.raises(error, match=words):
            empty.revise(*arguments)
    with pytest.raises(hitherto.NotFoundError):  # it is only read from there
        empty.space("other", reads=["default"]).revise("m1", "x")
    assert empty.get("m1").text == "I like tea."


def test_a_detail_goes_with_the_only_message_that_gave_it(empty):
    tell(empty, "I work at Acme as a nurse.", "I work at Acme.")
    assert empty.get(empty.profile("Dana").hits[0].id).sources == ("m1", "m2")
    assert empty.revise("m1", "I work at Acme as a spy.").notices == [
        'took back "Dana works at Acme as nurse"'
    ]
    assert holding(empty) == {"Dana works at Acme as spy"}
    empty.forget("m1", with_statements=True)
    assert "spy" not in empty.recall("Where does Dana work?").context
    empty.run("erase #m1")
    assert [hit.text for hit in empty.profile("Dana").hits] == ["Dana works at Acme"]
    empty.export(stream := io.BytesIO(), "claims")
    assert b"spy" not in stream.getvalue() and b"nurse" not in stream.getvalue()
    assert not empty.check()


def test_later_messages_that_no_longer_fit_are_pointed_out(empty):
    tell(empty, "I work at Acme.", "I quit.", "I'm allergic to cats.", "I'm not allergic to nuts.")
    assert '"m2" had ended' in empty.revise("m1", "I work at Initech.").notices[-1]
    assert 'may be out of date: message "m2"' in empty.profile("Dana").context
    assert "now holds beside" in empty.revise("m3", "I'm allergic to nuts.").notices[-1]


@pytest.mark.parametrize("removal", ["revise", "erase #m2", 'retract source "m2"'])
def test_a_statement_that_is_left_with_forgotten_sources_is_forgotten(empty, removal):
    tell(empty, "I work at Acme.", "I work at Acme.")
    empty.forget("m1", with_statements=True)
    empty.revise("m2", "Hello.") if removal == "revise" else empty.run(removal)
    assert not empty.profile("Dana").hits


def test_erasing_a_name_in_an_old_text_lists_the_current_one(empty):
    tell(empty, "I like Mia.")
    empty.revise("m1", "I live in Leeds.")
    listed = empty.run('erase "Mia" dry-run list')
    assert [row.text for row in listed if row.kind == "message"] == ["I live in Leeds."]


def test_a_notes_text_and_metadata_never_change_in_silence(empty):
    empty.note("Dana plays violin", id="n", metadata={"a": 1})
    assert "replaced" in empty.note("Dana plays violin", id="n", metadata={"b": 2}).notices[0]
    empty.revise("n", "Dana plays cello")
    with pytest.raises(hitherto.InvalidError, match="another text"):
        empty.roll_back_note("n", 1)
