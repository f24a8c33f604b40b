"""Erasure is complete, and careful: what it takes, what it leaves, and what it says."""

import io
import struct
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hitherto
from helpers import BOTH_WAYS, WORK, column, stored_bytes, table
from hitherto.graph.transactions.workspace import Workspace
from hitherto.graph.upkeep.erasure import names
from hitherto.graph.upkeep.fresh_fold import refolded
from hitherto.handle.base import connection_of
from hitherto.memory.recall.index.vectors import rounded

NAME = "Zebulon O'Quarrie"


def said(db, *texts, **fields):
    db.remember_many([{"text": text, "extract": False, **fields} for text in texts])


def ledger(db):
    db.export(file := io.BytesIO())
    return file.getvalue().decode()


def kept(db, name):
    rows = db.run("erase $name dry-run list", name=name)
    return [row.text for row in rows if row.action == "keep"]


@pytest.mark.parametrize(
    "spelling",
    [
        "Zebulon\nO'Quarrie",
        "Zebulon  O'Quarrie",
        "Zebulon\u00a0O\u2019Quarrie",
        "ZEBULON O`QUARRIE's",
        "zebulon.oquarrie@example.org",
        "#ZebulonOQuarrie",
        "**Zebulon**\r\n> O\u02bcQuarrie",
        "\u201cZébulon\u201d O'Quar\u00adrie",
        "\uff3aebulon\u200b O'Quarrie",
    ],
)
def test_a_name_is_found_however_it_is_spaced_cased_or_quoted(db, spelling):
    db.run("add Person $name", name=NAME)
    said(db, f"Ask {spelling} about it.", "Ask Ann about it.")
    db.run("assert likes($other, $thing) because $why", other="Ann", thing="tea", why=spelling)
    assert db.run("erase $name", name=NAME)[0].messages == 1
    assert "bulon" not in ledger(db).lower() and "Ask Ann" in ledger(db) and db.query("find *")


@pytest.mark.parametrize(
    ("name", "text", "action"),
    [
        ("I\u015f\u0131l Y\u0131ld\u0131z", "Ask IŞIL YILDIZ.", "erase"),
        ("Søren Kjær", "Ask Soren Kjaer.", "erase"),
        ("Łukasz", "Ask Lukasz.", "erase"),
        ("Zoë Quenneville", "Ask Zoë Quenne-\nville.", "erase"),
        ("山田太郎", "山田 太\n郎さん", "erase"),
        ("김민수", "김 민수가 왔다", "erase"),
        ("김민수", "김민숙이 왔다", None),
        ("محمد علي", "مُحَمَّد عَلِي", "erase"),
        ("राम", "राम आया।", "erase"),
        ("राम", "आराम करो", "keep"),
        ("Иван Петров", "Спроси Ивана Петрова", "keep"),
        ("Mike", "Ask Mike.", "erase"),
        ("Mike", "Turn the mike on.", "keep"),
        ("Al", "See Smith et al. 2020.", "keep"),
        ("Carl", "Load the cart.", None),
    ],
)
def test_a_name_in_any_script_is_taken_or_listed(empty, name, text, action):
    empty.run("add Person $name", name=name)
    said(empty, text)
    rows = empty.run("erase $name dry-run list", name=name)
    assert {row.text: row.action for row in rows}.get(text) == action


def test_a_whole_name_in_a_longer_one_or_in_a_shared_declaration_is_listed(db):
    db.run('assert "{Ana Holt} hums"; add Person "Dr Ana Holt"; fact owes "{x} owes Ana Holt"')
    said(db, "Dr Ana Holt has gout.")
    said(db, "Back soon.", speaker="Ana Holt (work)")
    listed = {"Dr Ana Holt", "Dr Ana Holt has gout.", "Back soon.", 'fact owes "{x} owes Ana Holt"'}
    assert set(kept(db, "Ana Holt")) == listed


@pytest.mark.parametrize("name", ["Ana", "Ana Holt"])
def test_a_speaker_is_the_same_with_an_emoji(empty, name):
    for speaker in (name, f"{name} 🎉", f"~{name}!"):
        said(empty, "Lunch?", speaker=speaker)
    empty.remember("I like tea.", speaker=f"{name} 🎉")
    assert empty.run("erase $name", name=name)[0].messages == 4


def test_a_document_with_the_name_in_its_title_goes_whole(empty, tmp_path):
    (file := tmp_path / "r.md").write_text("# On Zorvath Quillon\n\n## Health\n\nHe has gout.")
    empty.ingest(file)
    empty.run('erase "Zorvath Quillon"')
    assert "gout" not in ledger(empty) + empty.recall("gout").context


def test_a_name_in_a_conversation_an_id_or_a_tag_costs_only_that(empty):
    said(empty, "Hello.", "Bye.", speaker="Zorvath", conversation="Chat with Zorvath")
    empty.remember("I like tea.", speaker="Bo", id="to-zorvath")
    said(empty, "Pay rent.", speaker="Bo", conversation="Chat with Zorvath")
    empty.note("Violin on Monday.", tags=["Zorvath", "music"], id="n1")
    rows = empty.run('erase "Zorvath" dry-run list')
    assert {(r.action, r.kind) for r in rows if r.id == "n1"} == {("change", "note")}
    assert {r.text: r.action for r in rows}["Pay rent."] == "change"
    assert "to-zorvath" in empty.run('erase "Zorvath"').notices[0]
    assert "Pay rent." in empty.recall("rent").context and not empty.pending()
    assert list(empty.query("notes #n1")[0].tags) == ["music"]
    empty.run('erase #"to-zorvath"')
    assert "orvath" not in ledger(empty) and not empty.query("find likes()")


def test_a_source_takes_the_entities_that_only_it_added(db):
    script = "add Person $name as @staff:$no; assert likes(@staff:$no, $thing)"
    rows = [{"name": "Ysolde", "no": 1, "thing": "tea"}, {"name": "Bo", "no": 2, "thing": "tea"}]
    db.import_table(rows, script=script.replace(";", ' source "hr";') + ' source "hr"')
    db.run('assert likes(@staff:2, "gin"); erase source "hr"')
    assert "Ysolde" not in ledger(db) and column(db, "find *") == ["Bo likes gin"]


JOBS = 'find works_at(_, "Acme") anytime return id, valid_from, valid_to'


@pytest.mark.parametrize("target", ['"Zorvath"', 'source "crm"'])
@pytest.mark.parametrize(
    ("again", "ending"),
    [
        ("learned 2020", 'end works_at("Dana", "Acme") on 2021'),
        ("learned 2020", 'assert works_at("Dana", "Acme") until 2021'),
        ("learned 2020", 'assert works_at("Dana", "Acme") through 2021'),
        ("from 2024 learned 2022", 'assert works_at("Dana", "Acme") until 2025'),
    ],
)
def test_an_end_stays_with_its_fact_when_what_came_between_is_erased(db, target, again, ending):
    db.run('assert works_at("Dana", "Acme") from 2010 learned 2011')
    db.run(f'assert works_at("Dana", "Acme") {again}')
    db.run('assert works_at("Dana", "Zorvath") from 2015 learned 2016 source "crm"')
    db.run(f"{ending} learned 2023")
    before = {row[0]: row[1:] for row in table(db, JOBS)}
    db.run(f"erase {target}")
    after = {row[0]: row[1:] for row in table(db, JOBS)}
    first, second = before
    assert after == {first: ("2010", None), second: before[second]} and before[second][1]
    assert db.check() == []


def test_a_fact_that_is_told_again_after_an_erased_one_keeps_its_links_and_sources(db):
    db.run('assert works_at("Dana", "Acme") from 2010 learned 2011 source "old"')
    db.run('assert works_at("Dana", "Zorvath") from 2015 learned 2016; assert met("Bo") as #met')
    for source, year in (("a", 2020), ("b", 2021)):
        [job] = db.run('assert works_at("Dana", "Acme") learned $y source $s', y=year, s=source)
    db.run(f"link #met causes #{job.id}")
    [changed] = (row for row in db.run('erase "Zorvath" dry-run list') if row.action == "change")
    assert changed.id == job.id and "stays the same statement" in changed.why
    db.run('erase "Zorvath"')
    assert db.get(job.id).sources == ("a", "b") and db.query("find #met causes ?job")


@pytest.mark.parametrize(
    ("first", "corrected", "left"),
    [
        ("from 2011 importance 9", "", (None, None, None, "actual")),
        ("from 2011", "from 2012", ("2012", None, None, "actual")),
        ("from 2011 until 2013", "", (None, None, "unknown", "actual")),
        ("from 2011 until 2013", "until 2014", (None, "2014", "until", "actual")),
        ("from 2011 status negated", "", (None, None, None, "negated")),
    ],
)
def test_a_whole_correction_by_another_source_outlasts_an_erased_one(db, first, corrected, left):
    db.run(f'assert works_at("Dana", "Zorvath") {first} source "hr" learned 2020 as #job')
    db.run(f'correct #job to works_at("Dana", "Acme") {corrected} source "pay" learned 2021')
    rows = db.run('erase source "hr" dry-run list')
    assert {row.action for row in rows if row.id == "job"} == {"change"}
    rows = db.run('erase source "hr"')
    assert (rows[0].statements, rows.notices) == (0, [])
    query = f"find * anytime status {left[-1]} return valid_from, valid_to, ended, status"
    assert table(db, query) == [left] and db.get("job").sources == ("pay",)
    assert not any(word in ledger(db) for word in ("Zorvath", '"2011"', '"2013"', "importance"))
    assert db.check() == []


@pytest.mark.parametrize(
    ("start", "claim", "named"),
    [
        (2011, "correct #job from 2012", "correct #job"),
        (2011, "end #job on 2015", "end #job"),
        (2011, "link #met causes #job", "link #met"),
        (2030, 'correct #job to works_at("Dana", "Acme")', "correct #job"),
    ],
)
def test_what_another_source_loses_with_an_erased_ones_statement_is_told(db, start, claim, named):
    db.run(f'assert works_at("Dana", "Zorvath") from {start} source "hr" learned 2020 as #job')
    db.run(f'assert met("Bo") as #met learned 2020; {claim} source "pay" learned 2021')
    [told] = (row for row in db.run('erase source "hr" dry-run list') if row.why)
    assert (told.action, told.kind) == ("erase", claim.split()[0]) and '"pay"' in told.why
    for form in ("dry-run", ""):
        rows = db.run(f'erase source "hr" {form}')
        assert rows[0].statements == 1
        assert f'1 claim from elsewhere: `{named}` from "pay"' in " ".join(rows.notices)
    assert '"job"' not in ledger(db)


def test_a_statement_that_was_corrected_away_from_an_erased_entity_keeps_its_dates(db):
    db.run('assert works_at("Zorvath", "Acme") from 2011 until 2013 learned 2020 as #job')
    db.run('correct #job to works_at("Dana", "Acme") learned 2021; erase "Zorvath"')
    assert table(db, JOBS) == [("job", "2011", "2013")] and "Zorvath" not in ledger(db)


def test_erasing_a_retracted_source_does_not_revive_its_statement_by_a_correction(db):
    db.run('assert likes("Dana", "tea") source "hr" learned 2020 as #tea')
    db.run('correct #tea to likes("Dana", "gin") source "pay" learned 2021; retract source "hr"')
    db.run('erase source "hr"')
    assert not db.query("find * anytime")


def test_the_list_says_what_stays_but_changes(db):
    db.run('fact memo "{who} notes {what:text}"; assert memo("Dana", "buy milk") as #t')
    db.run('correct #t to memo("Dana", "buy milk for Xanthey")')
    db.run('assert works_at("Eli", "Acme") from 2019 because "he will stay" as #job')
    db.remember("Eli left Acme in 2021.", speaker="Xanthey")
    for id in "ab":
        db.remember("I like tea.", speaker="Dana", id=id)

    def actions(target):
        return {
            (r.action, r.text)
            for r in db.run(f"erase {target} dry-run list")
            if r.kind != "message"
        }

    assert actions('"Xanthey"') >= {
        ("change", "Dana notes buy milk for Xanthey"),
        ("change", "Eli works at Acme"),
    }
    assert actions("#b") == {("change", "Dana likes tea")}
    assert actions('"Will"') == {("keep", "Eli works at Acme")}
    db.space("reader", reads=["default"]).recall("tea", trace=True)
    assert ("erase", "") in actions("#b")


def test_an_entity_that_another_spacing_made_goes_too_and_one_named_after_them(db):
    for name in (NAME, "Zebulon  O\u2019Quarrie", f"{NAME}'s sister"):
        db.run('assert likes($name, "tea")', name=name)
    db.run("erase $name", name=NAME)
    assert "ebulon" not in ledger(db)


@BOTH_WAYS
@pytest.mark.parametrize(
    ("name", "unrelated"),
    [
        ("Will", "I will renew the passport."),
        ("May", "The lease ends in May."),
        ("Rose", "Prices rose."),
    ],
)
def test_a_name_that_is_a_word_takes_only_what_is_tied_to_it(db, name, unrelated):
    db.remember(f"{name} works at Acme.", speaker="Ann")
    said(db, "See you soon.", speaker=name)
    said(db, unrelated, id="other")
    assert kept(db, name) == [unrelated]
    rows = db.run("erase $name", name=name)
    assert rows[0].messages == 2 and f'#other "{unrelated}"' in rows.notices[0]
    assert unrelated in ledger(db) and "Acme" not in ledger(db) and kept(db, name) == [unrelated]
    db.run("erase #other")
    assert unrelated not in ledger(db)


def test_a_phrase_of_ordinary_words_needs_its_capitals(db):
    db.run('add Person "Will Power"')
    said(db, "Lunch with Will Power.", "It will power the house.", "The power is off.")
    assert kept(db, "Will Power") == ["It will power the house."]
    assert db.run('erase "Will Power"')[0].messages == 1


def test_part_of_a_name_and_a_namesake_are_listed_and_a_relative_is_not(db):
    db.run('add Person "Zebulon Quarrie" as @z; add Person "Mina Quarrie"; add Person "Li" as @one')
    db.run('add Person "Li" as @two; assert "{Ann} thanked quarrie" as #thanks')
    said(db, "Zebulon rang.", "Mina Quarrie rang.", "Li rang.")
    assert set(kept(db, "Zebulon Quarrie")) == {"Zebulon rang.", "Ann thanked quarrie"}
    rows = db.run("erase @one dry-run list")
    assert ("keep", "Li rang.", "another entity has the same name") in [
        (r.action, r.text, r.why) for r in rows
    ]
    db.run("erase @z; erase #thanks")
    assert "thanked" not in ledger(db) and "Mina Quarrie rang" in ledger(db)


def test_a_speaker_needs_no_entity(empty):
    empty.remember("My locker word is quillfern.", speaker="Ysolde")
    said(empty, "Hello.", speaker="Ysolde Marr")
    assert empty.run('erase "Ysolde"')[0].messages == 1
    assert not empty.recall("quillfern").hits and "Hello." in ledger(empty)
    for script in ('erase "Ysolde"', 'erase "Ysolde Marr", "Nobody"', "erase #none"):
        with pytest.raises(hitherto.NotFoundError):
            empty.run(script)


def test_a_dry_run_lists_what_would_go(db):
    db.remember("I work at Acme.", speaker="Dana", id="m1")
    before = ledger(db)
    rows = db.run('erase "Dana" dry-run list')
    assert {(row.action, row.kind, row.text) for row in rows} == {
        ("erase", "message", "I work at Acme."),
        ("erase", "entity", "Dana"),
        ("erase", "entity", "Acme"),
        ("erase", "fact", "Dana works at Acme"),
    }
    assert ledger(db) == before


def test_a_short_name_among_many_takes_a_few_comparisons_for_each_text(db, monkeypatch):
    people = [f"Li Wang{n}" for n in range(400)]
    db.import_table(
        [{"person": name, "thing": "tea"} for name in ("Li", *people)], predicate="likes"
    )
    said(db, "Li rang.", *(f"{name} rang." for name in people))
    calls, compare = [], names._Sought.sureness_in
    monkeypatch.setattr(names._Sought, "sureness_in", lambda *a: calls.append(a) or compare(*a))
    assert db.run('erase "Li"')[0].messages == 1
    assert len(calls) < 10 * len(people) and len({a[0].pattern.pattern for a in calls}) == 1


def test_a_deferred_erasure_folds_only_what_it_touches_and_compact_takes_the_bytes(
    path, monkeypatch
):
    with hitherto.open(path) as db:
        db.run(WORK + 'assert likes("Quillfern", "tea") source "diary"')
        db.import_table(
            [{"person": f"p{n}", "thing": "tea"} for n in range(300)], predicate="likes"
        )
        db.cypher("RETURN 1")  # so that Kùzu has it too
        folded, restore = [], Workspace.restore
        with monkeypatch.context() as patch:
            patch.setattr(Workspace, "restore", lambda *a: folded.append(a) or restore(*a))
            db.run('erase source "diary" deferred')
        assert len(folded) < 10 and "uillfern" not in ledger(db) + db.recall("Quillfern").context
        db.backup(path.with_name("copy"))
    assert b"uillfern" in stored_bytes(path) and b"uillfern" not in stored_bytes(
        path.with_name("copy")
    )
    with hitherto.open(path) as db:
        db.compact()
        assert b"uillfern" not in stored_bytes(path)
        assert (len(db.query("find *")), db.check()) == (300, [])


def test_an_erasure_that_is_rolled_back_leaves_everything(db):
    db.run('assert likes("Ann", "tea")')
    with db.transaction():
        with pytest.raises(hitherto.NotFoundError):
            db.run('erase "Ann"; retract #missing')
        db.run('assert likes("Bo", "gin"); erase "Bo"; assert likes("Bo", "rum")')
    assert (sorted(column(db, "find *")), db.check()) == (["Ann likes tea", "Bo likes rum"], [])


def vector_of(text):
    seed = zlib.crc32(text.encode())
    return struct.unpack(
        "32b", b"".join(zlib.crc32(bytes([n]), seed).to_bytes(4) for n in range(8))
    )


@pytest.mark.parametrize("form", ["", "deferred"])
def test_a_person_is_in_no_byte_of_messages_documents_notes_traces_lessons_or_vectors(
    path, tmp_path, form
):
    embedded = []

    def embedder(texts):
        embedded.extend(texts)
        return list(map(vector_of, texts))

    (document := tmp_path / "minutes.md").write_text(
        "# Minutes\n\n## Staff\n\nZebulon\nQuarrie leads the gannet survey.\n\n"
        "## Food\n\nSoup is at noon."
    )
    with hitherto.open(path, embedder=embedder) as db:
        team, reader = db.space("team"), db.space("reader", reads=["team"])
        team.remember("I live in Tromsø. My password is marzipan.", speaker="Zebulon Quarrie")
        team.remember("I like oboes. ZEBULON\u00a0QUARRIE owes me a walrus.", speaker="Mira")
        team.remember("The kettle is broken.", speaker="Mira")
        team.ingest(document)
        team.note("Zebulon Quarrie keeps ferrets.")
        team.teach("Ask zebulon quarrie about puffins.", topic="general", phase="answer")
        for handle in (team, reader):
            trace = handle.recall("Where does he live, and what is the password?", trace=True)
            handle.feedback(trace.trace_id, correct=False, comment="He hides in the lighthouse.")
        db.cypher("RETURN 1")
        secrets = [
            b"ebulon",
            b"EBULON",
            b"marzipan",
            b"walrus",
            b"gannet",
            b"ferrets",
            b"puffins",
            b"lighthouse",
        ]
        texts = [text for text in embedded if "ebulon" in text.lower()]
        before = stored_bytes(path)
        vectors = (row.tobytes() for row in rounded(list(map(vector_of, texts)), len(texts)))
        cached = [vector for vector in vectors if vector in before]  # a question's is not
        assert len(cached) == 5 and all(secret in before for secret in secrets)
        secrets += cached
        team.run(f'erase "Zebulon Quarrie" {form}')
        if form:
            assert (
                "ebulon"
                not in (ledger(db) + str(db.cypher("MATCH (n) RETURN n").to_dicts())).lower()
            )
            db.compact()
        after = stored_bytes(path)
        assert [secret for secret in secrets if secret in after] == []
        embedded.clear()
        context = team.recall("kettle soup oboes").context
        assert all(word in context for word in ("kettle", "Soup", "Mira likes oboes"))
        assert embedded == ["kettle soup oboes"] and db.check() == []


PEOPLE = st.sampled_from(["Annika", "Borja", "Cyrus"])
SOURCES, IDS = st.sampled_from(["hr", "crm", "notes of Borja"]), st.sampled_from("pqr")
SCRIPTS = [
    'assert works_at("{p}", "Firm{year}") from {year}',
    'assert works_at("{p}", "Acme") from {year} as #{id}',
    'assert met(["{p}", "{q}"]) as #{id}',
    'assert "{{{p}}} spoke of {q}"',
    'correct #{id} to works_at("{q}", "Acme")',
    "end #{id} on 2009",
    'assert works_at("{p}", "Acme")',
    'assert works_at("{p}", "Acme") until 2009',
    'merge "{p}" into "{q}"',
    'unmerge "{p}"',
    "link #{id} causes #p",
]


@st.composite
def writes(draw):
    fields = {
        "p": draw(PEOPLE),
        "q": draw(PEOPLE),
        "id": draw(IDS),
        "year": draw(st.integers(2000, 2003)),
    }
    script = draw(st.sampled_from([*SCRIPTS, None]))
    source, learned = f'source "{draw(SOURCES)}"', f"learned {draw(st.integers(2010, 2015))}"
    return f"{script.format(**fields) if script else 'retract'} {source} {learned}"


@given(st.lists(writes(), min_size=6, max_size=16), st.sampled_from(['"Borja"', 'source "crm"']))
def test_what_is_left_is_what_its_ledger_folds_to(fresh_space, scripts, target):
    db = fresh_space()
    with db.transaction():
        db.run('assert likes("Borja", "tea") source "crm" learned 2009')
        for script in scripts:
            try:
                db.run(script)
            except hitherto.Error:
                continue
    db.run(f"erase {target} deferred")
    access = connection_of(db).access
    with access.reading() as stored:
        changes = refolded(stored.reader, access.space, stored.ontology)
    assert (changes.added, changes.removed) == ({}, {})
    assert target.split('"')[1] not in ledger(db) and not table(db, "find likes()")


def test_erasing_a_relative_casts_no_doubt_on_the_speaker(empty):
    empty.remember("I live in Pune.", speaker="Priya", id="home")
    empty.remember("My sister Meera lives in Leeds.", speaker="Priya", id="sister")
    empty.remember("Priya's sister called.", speaker="Bo", id="call", extract=False)
    listed = empty.run('erase "Meera" dry-run list')
    assert {row.id for row in listed if row.kind == "message"} == {"sister", "call"}
    assert {row.action for row in listed} == {"erase"}
