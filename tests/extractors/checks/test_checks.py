"""What code makes of a model's reply, right or wrong. The replies are scripted."""

import itertools

import pytest

import hitherto
from helpers import column, table
from hitherto.nlp.sentences import pieces
from models import changed, fact, own, replying, said, says, shown

ROWS = "find * status any return text, valid_from, valid_to"
JOB = {"person": "I", "employer": "Acme"}


@pytest.fixture(scope="module")
def store():
    llm = hitherto.ScriptedLLM()
    with hitherto.open(llm=llm) as db:
        yield db, llm, itertools.count()


@pytest.fixture
def chat(store):
    """A space with the starter ontology, whose `hear` takes a date, a message and the reply."""
    root, llm, numbers = store
    db = root.space(f"space {next(numbers)}")

    def hear(at, text, *items, speaker="Lee"):
        whole = len(items) == 1 and "statements" in items[0]
        llm._replies.append(items[0] if whole else replying(*items))
        return db.remember(text, speaker=speaker, at=at, conversation="chat")

    db.hear = hear
    return db


def rows(db):
    return sorted(table(db, ROWS), key=str)


@pytest.mark.parametrize(
    ("text", "wording", "end"),
    [
        ("My last day at Acme is May 30", "May 30", "2025-05-30"),
        ("My time with them ends in August", "in August", "2025-08"),
        ("I'm leaving on Friday", "on Friday", "2025-05-23"),
        ("I was told that my contract runs out in December", "December", "2025-12"),
        ("I walked out on Friday", "on Friday", "2025-05-16"),
        ("I walked out in December", "in December", None),
        ("I walked out in December 2024", "December 2024", "2024-12"),
    ],
)
def test_an_end_follows_its_tense_and_the_last_confirmation(chat, text, wording, end):
    chat.hear("2025-01-15", "I work at Acme")
    chat.hear("2025-05-20", text, says(endings=[{"known": 1, "quote": text, "end": wording}]))
    assert table(chat, "find * return valid_to, ended") == [(end, "until" if end else "unknown")]


@pytest.mark.parametrize(
    ("text", "given", "start"),
    [
        ("In 2014 she came. Seven years later Acme took me on.", "Seven years later", "2021"),
        ("In 2014 she came. Seven years later Acme took me on.", "2021", "2021"),
        ("In 2014 she came. Seven years later Acme hired me.", "2014", "2021"),
        ("In March 2014 she came. Acme took me on the same year.", "the same year", "2014"),
        ("On 5 May 2014 she came. Two days later Acme took me on.", "Two days later", "2014-05-07"),
        (
            "In May 2014 she came. Three months later Acme took me on.",
            "Three months later",
            "2014-08",
        ),
        ("In 2014 she came. The following year Acme took me on.", "The following year", "2015"),
        ("In May 2014 she came. Acme took me on in September.", "in September", "2014-09"),
        ("Seven years later Acme took me on.", "Seven years later", None),
        ("Acme has paid me for six years.", "for six years", "2019"),
        ("Acme has paid me for six years.", "2019-05-20", "2019"),
        ("Acme has paid me for three months.", "", "2025-02"),
        ("Je suis chez Acme depuis le 10 juin.", "depuis le 10 juin", "2024-06-10"),
        ("Ich bin seit drei Jahren bei Acme.", "seit drei Jahren", "2022"),
        ("Trabajo en Acme desde marzo de 2021.", "", "2021-03"),
        ("Olen Acme:lla viime syksystä.", "2024-09", "2024-09"),
        ("Acme signed me in February 2014.", "", "2014-02"),
        ("Acme took me on when I was 20, back in the year of the flood.", "2003", "2003"),
        ("Acme is my employer.", "2025-05-20", None),
        ("Acme is my employer.", "2011", None),
        ("Acme is my employer now.", "now", None),
    ],
)
def test_a_start_is_as_precise_as_the_words(chat, text, given, start):
    chat.hear("2025-05-20", text, said("I", "works_at", "Acme", start=given))
    assert rows(chat) == [("Lee works at Acme", start, None)]


def test_a_corrected_date_leaves_one(chat):
    chat.hear(
        "2025-05-01",
        "Anjali turns 40 on June 12",
        says(own("Anjali turns 40", "{Anjali} turns 40", "event", start="June 12")),
    )
    chat.hear(
        "2025-05-02",
        "Sorry, I meant July 12",
        says(own("July 12", "{Anjali} turns 40", "event", start="July 12")),
    )
    assert rows(chat) == [("Anjali turns 40", "2025-07-12", "2025-07-12")]


@pytest.mark.parametrize(
    "reply",
    [
        says(endings=[{"known": 1, "quote": "The trip is off"}]),
        says(own("The trip is off", "{I} visit {Japan}", "event", status="cancelled")),
        says(own("The trip is off", "{I}'s trip", "event", status="cancelled")),
        says(said("I", "visit", "Japan", status="planned")),
        says(),
    ],
)
def test_a_plan_is_cancelled(chat, reply):
    chat.hear(
        "2025-02-01",
        "I visit Japan in May",
        said("I", "visit", "Japan", start="May", status="planned"),
    )
    chat.hear("2025-03-01", "The trip is off", reply)
    assert column(chat, "find * status any") == ["Lee visits Japan (cancelled)"]


def test_a_plan_moves_and_then_comes_true(chat):
    chat.hear("2025-01-01", "I work at Acme")
    chat.hear("2025-05-01", "I start at Globex on June 9")
    chat.hear(
        "2025-05-10",
        "Globex put it back to June 16",
        said("I", "works_at", "Globex", start="June 16", status="planned"),
    )
    chat.hear("2025-05-20", "So excited about Globex", said("I", "works_at", "Globex"))
    assert column(chat, "find * as-of 2025-07") == ["Lee works at Acme"]
    chat.hear(
        "2025-07-01",
        "Work at Globex is great",
        says(fact("Work at Globex", "works_at", JOB | {"employer": "Globex"})),
    )
    assert rows(chat) == [
        ("Lee works at Acme", None, "2025-06-16"),
        ("Lee works at Globex", "2025-06-16", None),
    ]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("I also consult for Initech", "current"),
        ("Initech pays me too, for a few hours", "alongside"),
    ],
)
def test_a_side_job_closes_nothing(chat, text, status):
    chat.hear("2025-01-01", "I work at Acme")
    chat.hear("2025-02-01", text, said("I", "works_at", "Initech", status=status))
    chat.hear("2025-03-01", "Initech is fun", said("I", "works_at", "Initech"))
    main, side = sorted(
        column(chat, "find * as-of 2025-04 certainly"), key=lambda t: "Acme" not in t
    )
    assert main == "Lee works at Acme" and "Initech" in side


def test_a_new_title_ends_the_old_and_no_title_confirms_it(chat):
    for day, text, title in [
        ("01", "I work at Acme as an engineer", "engineer"),
        ("02", "I am now a manager at Acme", "manager"),
        ("03", "Acme is home", None),
    ]:
        chat.hear(f"2025-{day}-01", text, says(fact(text, "works_at", JOB | {"title": title})))
    assert column(chat, "find * as-of 2025-04") == ["Lee works at Acme as manager"]
    assert column(chat, "find * as-of 2024") == ["Lee works at Acme as engineer"]


@pytest.mark.parametrize(
    ("text", "earlier"),
    [("Acme doesn't employ me", ["Lee works at Acme"]), ("Acme has never employed me", [])],
)
def test_a_denial_ends_a_fact_or_retracts_it(chat, text, earlier):
    chat.hear("2025-01-01", "I work at Acme")
    chat.hear("2025-02-01", text, says(fact(text, "works_at", JOB, status="negated")))
    assert (column(chat, "find * as-of 2025-01-01"), column(chat, "find * as-of 2025-03")) == (
        earlier,
        [],
    )
    chat.hear("2025-04-01", "I work at Acme")
    assert column(chat, "find * status any as-of 2025-05") == ["Lee works at Acme"]


@pytest.mark.parametrize("subject", ["My sister", "sister", "Lee's sister"])
def test_each_speaker_has_a_sister_who_may_be_named_later(chat, subject):
    chat.hear("2025-01-01", "My sister is out in Toronto", said(subject, "lives_in", "Toronto"))
    chat.hear(
        "2025-01-02",
        "My sister is out in Lima",
        said("my sister", "lives_in", "Lima"),
        speaker="Bo",
    )
    chat.hear(
        "2025-01-03",
        "Have you met my sister Anjali? She nurses.",
        said("my sister Anjali", "nurses"),
    )
    assert sorted(column(chat, "find lives_in() as-of 2025-02")) == [
        "Anjali lives in Toronto",
        "Bo's sister lives in Lima",
    ]


def test_a_surname_is_the_person_just_named(chat):
    text = "Calloway has a house in Bellevue. Ruth Calloway came to Pinemill."
    chat.hear(
        "2025-01-01",
        text,
        said("Calloway", "lives_in", "Bellevue"),
        said("Ruth Calloway", "works_at", "Pinemill"),
    )
    assert len(chat.query('about "Ruth Calloway"')) == 2


def test_a_translated_name_keeps_the_messages_spelling(chat):
    chat.hear(
        "2025-01-01",
        "Ich wohne in München",
        says(fact("in München", "lives_in", {"person": "I", "place": "Munich"})),
    )
    assert column(chat, 'find lives_in(_, "München")') == ["Lee lives in Munich"]


@pytest.mark.parametrize(
    ("text", "merged"),
    [
        ("Mo, also known as Maurice Bell, likes tea.", True),
        ("Mo, born Maurice Bell, likes tea.", True),
        ("We all call Maurice Bell Mo, and Mo likes tea.", True),
        ("Mo met Maurice Bell, and likes tea.", False),
        ("Mo called Maurice Bell, and likes tea.", False),
        ("Mo was born before Maurice Bell, and likes tea.", False),
    ],
)
def test_two_names_are_one_only_if_the_message_says_so(chat, text, merged):
    same = [{"name": "Mo", "other": "Maurice Bell"}]
    report = chat.hear("2025-01-01", text, says(said("Mo", "likes", "tea"), same=same))
    assert column(chat, "find *") == ["Maurice Bell likes tea" if merged else "Mo likes tea"]
    assert bool(report.dropped) != merged


@pytest.mark.parametrize(
    ("known", "name", "text", "merged"),
    [
        ("Ruth Calloway", "Calloway", "Good old Calloway.", True),
        ("Ruth Calloway", "Ruth", "Ruth and Ruth Calloway came.", False),
        ("Prednisone", "Prednisolone", "Then there is Prednisolone.", False),
        ("EUR/USD", "USD/EUR", "Then there is USD/EUR.", False),
    ],
)
def test_a_model_s_word_alone_joins_only_a_person_s_names(chat, known, name, text, merged):
    terms = (known, "likes", "tea") if " " in known else ("I", "likes", known)
    chat.hear("2025-01-01", " ".join(terms), said(*terms))
    report = chat.hear("2025-01-02", text, says(same=[{"name": name, "other": known}]))
    assert bool(report.notices) == merged != bool(report.dropped)


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("{I} am vegetarian", "Lee is vegetarian"),
        ("{I} juggle", "Lee juggles"),
        ("{I} don't eat meat", "Lee doesn't eat meat"),
        ("{I} ran a marathon", "Lee ran a marathon"),
        ("{I} have my own {kiln}", "Lee has their own kiln"),
    ],
)
def test_a_label_of_its_own_is_a_sentence(chat, label, text):
    message = label.replace("{", "").replace("}", "")
    chat.hear("2025-01-01", message, says(own(message, label)))
    assert column(chat, "find *") == [text]


@pytest.mark.parametrize(
    ("text", "items", "holds"),
    [
        ("Should I apply to Initech?", [said("I", "works_at", "Initech")], []),
        ("I wish Initech were my employer.", [said("I", "works_at", "Initech")], []),
        ("Mum thinks Initech is my employer.", [said("I", "works_at", "Initech")], []),
        (
            "Luckily the boy is not allergic to nuts, nor am I.",
            [said("I", "allergic_to", "nuts")],
            [],
        ),
        ("Haha, thanks!", [said("Lee", "likes", "jogging"), changed("jogging", "thanks")], []),
        (
            "My sister is a nurse.",
            [said("Lee", "likes", "jogging", status="ended")],
            ["Lee's sister is a nurse"],
        ),
        (
            "Is tuna safe for my cat Pickles?",
            [said("I", "has_pet", "Pickles")],
            ["Lee has a pet named Pickles"],
        ),
        (
            "I moved to Paris in March.",
            [said("I", "lives_in", "Paris", end="March", status="ended")],
            ["Lee lives in Paris"],
        ),
        (
            "Paris, me voilà : j'ai déménagé le 10 mars.",
            [said("I", "lives_in", "Paris", start="10 March", status="ended")],
            ["Lee lives in Paris"],
        ),
        (
            "I work at Acme since 2021.",
            [said("I", "works_at", "Acme", more=["title: since 2021"])],
            ["Lee works at Acme"],
        ),
        (
            "I work at Acme since 2021.",
            [fact("I work at Acme", "works_at", JOB | {"title": "since 2021"})],
            ["Lee works at Acme"],
        ),
        (
            "I speak Dutch, I live in Oslo and I have a cat named Mo.",
            [said("I", "speaks", "Dutch")],
            ["Lee has a pet named Mo", "Lee lives in Oslo", "Lee speaks Dutch"],
        ),
    ],
)
def test_a_small_models_mistakes_are_caught(chat, text, items, holds):
    chat.hear("2025-01-01", "I enjoy jogging.")
    chat.hear("2025-05-20", text, *items)
    assert sorted(column(chat, "find * as-of 2025-06")) == sorted([*holds, "Lee likes jogging"])


@pytest.mark.parametrize("predicate", ["likes", "dislikes"])
def test_a_dislike_ends_a_liking(chat, predicate):
    chat.hear("2025-01-01", "I enjoy jogging.")
    chat.hear("2025-02-01", "I can't stand jogging.", said("I", predicate, "jogging"))
    assert column(chat, "find * as-of 2025-03") == ["Lee dislikes jogging"]
    assert column(chat, "find * as-of 2024") == ["Lee likes jogging"]


@pytest.mark.parametrize("start", ["", "since 2019"])
def test_a_change_began_after_what_it_replaces_was_last_confirmed(chat, start):
    chat.hear("2024-01-10", f"I have lived in Oslo {start}")
    chat.hear(
        "2024-04-02",
        "Oslo is over, hello Rome",
        said("I", "lives_in", "Rome"),
        changed("Oslo", "Oslo is over"),
    )
    assert column(chat, "find * as-of 2023") == ["Lee lives in Oslo"]
    assert column(chat, "find * as-of 2024-05 certainly") == ["Lee lives in Rome"]


def test_an_end_that_is_to_come_needs_its_date(chat):
    chat.hear("2025-01-01", "I work at Acme")
    report = chat.hear(
        "2025-02-01", "I'm leaving Acme", said("I", "works_at", "Acme", status="ended")
    )
    assert "not ended yet" in report.dropped[0] and chat.query("find * as-of 2025-02-02 certainly")


def test_a_speaker_is_never_another_spelling(chat):
    chat.hear("2025-01-01", "I live in Bergen.", speaker="Katherine Lowell")
    chat.hear("2025-01-02", "Kathrine Lowell likes tea.", speaker="Bo")
    chat.hear("2025-02-01", "I live in Porto.", speaker="Kathrine Lowell")
    assert len(chat.query("find lives_in() as-of 2025-03")) == 2


def test_values_are_read_from_their_words(empty):
    empty.run('fact earns "{firm} earns {sum:number}[ on {day:date}]"')
    text = "Acme earned $1.8 million, Bolt 10,264,000 on 3 May 1999, Cog 1,5 and Dyn 3 or 4."
    sums = {"Acme": "$1.8 million", "Bolt": "10,264,000", "Cog": "1,5", "Dyn": "3 or 4"}
    more = {"Bolt": ["day: 3 May 1999"]}
    report = empty.remember(
        text, statements=[said(f, "earns", s, more=more.get(f, [])) for f, s in sums.items()]
    )
    assert list(map(str, report.statements)) == [
        "Acme earns 1800000",
        "Bolt earns 10264000 on 1999-05-03",
    ]
    assert len(report.dropped) == 2


@pytest.mark.parametrize(
    ("text", "given", "start"),
    [
        ("Ida joins Vale on 1 July.", "1 July", "2024-07-01"),
        ("Ida joins Vale on 1 July.", "2024-07-01", "2024-07-01"),
        ("Ida takes over at Vale on 1 September.", "1 September", "2024-09-01"),
        ("Ida had to take over at Vale in September.", "September", "2023-09"),
        ("Ida signed on Friday, so she is officially with Vale.", "on Friday", "2024-06-07"),
        ("Best day ever on Saturday, we have Ida at Vale!", "on Saturday", "2024-06-08"),
    ],
)
def test_a_time_has_the_tense_of_its_own_clause(chat, text, given, start):
    chat.hear("2024-06-10", text, said("Ida", "works_at", "Vale", start=given))
    assert table(chat, "find * status any return valid_from, valid_to") == [(start, None)]


def test_an_end_and_a_start_in_one_sentence_stay_apart(chat):
    chat.hear("2024-01-10", "I work at Boots")
    chat.hear(
        "2024-03-05",
        "I finish at Boots on 29 March and start at Pfizer on 15 April",
        said("I", "works_at", "Boots", end="29 March", status="ended"),
        said("I", "works_at", "Pfizer", start="15 April"),
    )
    assert table(chat, "find * as-of 2024-03-20 return text, valid_to") == [
        ("Lee works at Boots", "2024-03-29")
    ]


def test_both_ends_of_a_range_are_read_together(chat):
    stay = said("Ann", "stays on", "Birch Ward", start="4 March", end="11 March")
    chat.hear("2024-03-05", "Ann is on Birch Ward from 4 March to 11 March.", stay)
    assert rows(chat) == [("Ann stays on Birch Ward", "2024-03-04", "2024-03-11")]


def test_a_statement_with_no_object_is_found_by_its_time(chat):
    text = "Marta (born 4 May 1961) runs the lab. She is due to retire in 2026."
    chat.hear("2024-03-05", text, said("Marta", "retires", start="2026", status="planned"))
    assert column(chat, "find * status any return valid_from", "valid_from") == ["2026"]


@pytest.mark.parametrize(
    ("text", "verb", "object", "kept"),
    [
        ("I joined Vitality.", "is a member of", "Vitality", "Lee is a member of Vitality"),
        ("I moved to Gentoo.", "uses", "Gentoo", "Lee uses Gentoo"),
        ("I moved to Ghent.", "moved", "Ghent", "Lee lives in Ghent"),
        ("I joined Vale.", "has a job", "Vale", "Lee works at Vale"),
    ],
)
def test_the_model_says_in_which_sense_an_idiom_is_meant(chat, text, verb, object, kept):
    chat.hear("2024-03-05", text, said("I", verb, object))
    assert column(chat, "find *") == [kept]


def test_in_someone_else_s_words_i_is_not_the_speaker(chat):
    moves = (said(who, "lives_in", "Oslo") for who in ("I", "Bo"))
    report = chat.hear("2024-03-05", 'Bo says "I moved to Oslo"', *moves)
    assert column(chat, "find *") == ["Bo lives in Oslo"]
    assert "someone else's words" in report.dropped[0]


def test_the_patterns_add_nothing_to_an_agent_s_reading_or_an_instructed_one():
    text, tea = "I work at Acme, and I like tea.", said("I", "likes", "tea", importance=1)
    llm = hitherto.ScriptedLLM(extract=says(tea))
    with hitherto.open(llm=llm, instructions="Keep only what concerns health.") as db:
        assert not db.remember(text, speaker="Lee").statements
        assert not db.remember(text, speaker="Bo", statements=[tea]).statements


@pytest.mark.parametrize(
    ("text", "dose", "kept"),
    [
        ("Ann takes 500 mg.", "500", True),
        ("Ann takes 500 mg.", "5000", False),
        ("Ann takes 1,500 mg.", "1500.0", True),
        ("Ann takes 1.5 thousand mg.", "1500", True),
        ("Ann, 40, takes five hundred mg.", "500", True),
        ("Ann, 40, takes twenty mg.", "20 mg", True),
    ],
)
def test_a_number_must_be_the_text_s(empty, text, dose, kept):
    empty.run('fact takes "{patient} is on a dose of {mg:number}"')
    report = empty.remember(text, statements=[said("Ann", "take", dose)])
    assert (len(report.statements), len(report.dropped)) == (kept, not kept)
    assert len(empty.query("find takes()")) == kept


def test_an_ending_may_say_it_and_a_first_day_fulfils_a_plan(chat):
    chat.hear("2024-03-05", "Ann is on Metformin", said("Ann", "takes", "Metformin"))
    off = said("Ann", "takes", "Metformin", status="ended", end="last Friday")
    chat.hear("2024-04-02", "She came off it last Friday.", off)
    chat.hear("2024-04-03", "I'm going to start at Vale on 8 April")
    chat.hear("2024-04-08", "first day done!", changed("Vale", "first day done", "happened"))
    assert rows(chat) == [
        ("Ann takes Metformin", None, "2024-03-29"),
        ("Lee works at Vale", "2024-04-08", None),
    ]


def test_an_unknown_field_and_an_ungrounded_date_are_reported(chat):
    job = said("I", "works_at", "Acme", start="2024-03-05", until="2025")
    report = chat.hear("2024-03-05", "Acme pays my wages.", job)
    assert report.dropped == ['"until" of statement 1: there is no such field']
    assert report.notices == ['left out the date "2024-03-05", which the text does not give']


@pytest.mark.parametrize(
    ("sequel", "end"), [("She left in 1995.", "1995"), ("She won a prize in 1995.", None)]
)
def test_an_end_from_another_sentence_needs_something_to_end_there(chat, sequel, end):
    job = said("Ida", "works_at", "Vale", start="1990", end="1995")
    chat.hear("2024-03-05", f"Ida joined Vale in 1990. {sequel}", job)
    assert rows(chat) == [("Ida works at Vale", "1990", end)]


@pytest.mark.parametrize(
    ("second", "more", "kept"),
    [
        ("Her first novel appeared in 1921.", {"start": "1921"}, False),
        ("She settled there in 1921.", {"start": "1921"}, True),
        ("She made her home in the town in 1921.", {"start": "1921"}, True),
        ("She left in 1921.", {"end": "1921", "status": "ended"}, True),
    ],
)
def test_an_object_from_the_piece_before_must_be_referred_to(tmp_path, second, more, kept):
    (file := tmp_path / "life.md").write_text(f"# Ida Finch\n\nIda Finch saw Derwick. {second}")
    replies = [says(), says(said("Ida Finch", "lives_in", "Derwick", **more))]
    llm = hitherto.ScriptedLLM(extract=replies, summarise={"summary": ""})
    llm.piece_tokens = 1
    with hitherto.open(llm=llm) as db:
        db.ingest(file)
        assert len(llm.requests) == 3
        assert column(db, "find * return text") == ["Ida Finch lives in Derwick"] * kept


@pytest.mark.parametrize(
    ("text", "predicate"),
    [("Ida Finch was promoted to major.", "promoted_to"), ("Ida Finch promoted a major.", None)],
)
def test_a_verb_is_the_predicate_that_the_text_names_before_its_object(chat, text, predicate):
    chat.run('fact promoted_to "{person} has the rank of {rank}"')
    chat.hear("2024-01-01", text, said("Ida Finch", "promotion", "major"))
    assert column(chat, "find * return predicate", "predicate") == [predicate]


@pytest.mark.parametrize("verb", ["rank", "has_rank"])
def test_the_noun_of_a_label_is_its_predicate(chat, verb):
    chat.run('fact promoted_to "{person} has the rank of {rank}"')
    chat.hear("2024-01-01", "Ida Finch: rear admiral", said("Ida Finch", verb, "rear_admiral"))
    assert column(chat, "find promoted_to()") == ["Ida Finch has the rank of rear admiral"]


@pytest.mark.parametrize(("verb", "known"), [("sold", ["Ida Finch owns a yacht"]), ("sailed", [])])
def test_a_document_is_shown_only_what_it_could_change(tmp_path, verb, known):
    (file := tmp_path / "life.md").write_text(f"# Ida Finch\n\nIda Finch {verb} her yacht in 1921.")
    llm = hitherto.ScriptedLLM(extract=says(), summarise={"summary": ""})
    with hitherto.open(llm=llm) as db:
        db.run('assert "{Ida Finch} owns a yacht"; assert "{Ida Finch} collects stamps"')
        db.ingest(file)
    assert list(shown(llm.requests[-1])["known"].values()) == known


@pytest.mark.parametrize(
    ("text", "carried"),
    [
        ("Ida Finch saw Derwick. She wrote a novel.", False),
        ("Ida Finch saw Derwick. She settled there.", True),
        ("Una Marsh saw Derwick. She wrote a novel.", True),
    ],
)
def test_a_piece_is_shown_the_one_before_only_if_it_leans_on_it(tmp_path, text, carried):
    (file := tmp_path / "life.md").write_text(f"# Ida Finch\n\n{text}")
    llm = hitherto.ScriptedLLM(extract=says(), summarise={"summary": ""})
    llm.piece_tokens = 1
    with hitherto.open(llm=llm) as db:
        db.ingest(file)
    assert ("Derwick" in str(shown(llm.requests[-1])["earlier"])) == carried


def test_a_range_beside_a_statements_own_date_is_not_its_end(chat):
    text = "Ida Finch was chief of the shipyard in 1906 and head of the Navy from 1907 to 1910."
    chat.hear("2024-01-01", text, said("Ida Finch", "chief_of", "shipyard", start="1906"))
    assert [row[1:] for row in rows(chat) if "shipyard" in row[0]] == [("1906", None)]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Ida Finch wrote The History of the Parish of Derwick.", False),
        ("Ida Finch wrote The History of the Parish of Derwick, her home.", True),
        ("In Derwick, Ida Finch wrote The History of the Parish of Derwick.", True),
    ],
)
def test_a_place_in_a_title_is_no_home(chat, text, kept):
    wrote = said("Ida Finch", "wrote", "The History of the Parish of Derwick")
    report = chat.hear("2024-01-01", text, wrote, said("Ida Finch", "lives_in", "Derwick"))
    assert ("Ida Finch lives in Derwick" in column(chat, "find *")) == kept
    assert bool(report.dropped) != kept


def test_an_earlier_date_of_another_sentence_is_left_out_and_the_fact_kept(chat):
    text = "In 1934 Ida Finch tutored in Derwick. Her first book appeared in 1901."
    tutored = said("Ida Finch", "tutored_in", "Derwick", start="1934", end="1901")
    report = chat.hear("2024-01-01", text, tutored)
    assert rows(chat) == [("Ida Finch tutored in Derwick", "1934", None)]
    assert "1901" in str(report.notices)


def test_a_word_of_another_name_does_not_repeat_a_known_fact(chat):
    rank = said("Ida Finch", "has_rank", "Air Marshal")
    chat.hear("2024-01-01", "Ida Finch has the rank of Air Marshal.", rank)
    text = "Ida Finch wrote for the Air University Review from 1967 to 1968."
    report = chat.hear("2024-01-02", text, rank)
    assert [row[1:] for row in rows(chat) if "Marshal" in row[0]] == [(None, None)]
    assert "repeats what is known" in str(report.dropped)


@pytest.mark.parametrize(
    ("text", "adored"),
    [
        ("Tom Finch is married to Elizabeth Finch and adores Liz.", "Liz"),
        ("Tom Finch is married to Elizabeth Finch. He adores Liz.", "Elizabeth Finch"),
    ],
)
def test_two_names_in_one_sentence_are_two_people(chat, text, adored):
    married = said("Tom Finch", "married_to", "Elizabeth Finch")
    chat.hear("2024-01-01", text, married, said("Tom Finch", "adores", "Liz"))
    assert f"Tom Finch adores {adored}" in column(chat, "find *")


def test_a_shared_surname_does_not_make_two_statements_one(chat):
    text = "Tom Finch is married to Betty Finch and has a daughter, Nora."
    chat.hear("2024-01-01", text, said("Tom Finch", "has_daughter", "Nora"))
    assert sorted(column(chat, "find *")) == [
        "Tom Finch has daughter Nora",
        "Tom Finch is married to Betty Finch",
    ]


@pytest.mark.parametrize("name", ["No. 408 Squadron", "Gen. Ida Finch", "Prof. Ida Finch"])
def test_an_abbreviation_does_not_end_a_sentence(name):
    first = f"In 1944 he joined {name}."
    assert list(pieces(f"{first} No. He left.", 1, 100)) == [first, "No.", "He left."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ida Finch was appointed envoy and promoted to major.", "has the rank of major"),
        ("Ida Finch was promoted to major and appointed there.", "holds the post of major"),
        ("Ida Finch was appointed envoy, and then major.", "holds the post of major"),
    ],
)
def test_a_verb_is_not_joined_to_the_object_of_another(chat, text, expected):
    chat.run('fact promoted_to "{person} has the rank of {rank}"')
    chat.run('fact appointed "{person} holds the post of {post}"')
    report = chat.hear("2024-01-01", text, said("Ida Finch", "appointed", "major"))
    assert column(chat, "find *") == [f"Ida Finch {expected}"]
    assert ("the text says `promoted_to`" in str(report.dropped)) == ("rank" in expected)


@pytest.mark.parametrize(
    ("object", "names"),
    [
        ("A Year in Leeds", ["A Year in Leeds"]),
        ("Salt and Iron: A Life in Ships", ["Salt and Iron: A Life in Ships"]),
        ("Tales of the Old Harbour", ["Tales of the Old Harbour"]),
        ("Ulysses and Dubliners", ["Dubliners", "Ulysses"]),
    ],
)
@pytest.mark.embedded
def test_a_title_is_one_entity(object, names):
    with hitherto.open(llm=hitherto.ScriptedLLM(replying(said("I", "reviewed", object)))) as db:
        db.remember(f"I reviewed {object}.", speaker="Lee")
        found = {row[0] for row in db.cypher("MATCH (e:Entity) RETURN e.name")}
    assert found == {"Lee", *names}


@pytest.mark.parametrize(
    ("sequel", "start"),
    [
        ("His first book appeared in 1901.", "1904"),
        ("He had met Betty in 1901.", "1901"),
        ("They had begun their life together in 1901.", "1901"),
    ],
)
def test_an_ending_takes_no_start_from_a_later_sentence_about_something_else(chat, sequel, start):
    married = said("Tom Finch", "married_to", "Betty", start="1904")
    chat.hear("2024-01-01", "Tom Finch married Betty in 1904.", married)
    text = f"In 1934, Tom Finch's marriage to Betty was dissolved. {sequel}"
    over = said("Tom Finch", "married_to", "Betty", start="1901", end="1934", status="ended")
    report = chat.hear("2024-01-02", text, over)
    assert ("Tom Finch is married to Betty", start, "1934") in rows(chat)
    assert ('left out the start "1901"' in str(report.notices)) == (start == "1904")


@pytest.mark.parametrize(
    "text", ["United States (US).", "The United States, also known as the US."]
)
def test_the_us_is_not_the_speaker(chat, text):
    chat.run('assert "{user} likes {tea}"')
    same = [{"name": "US", "other": "United States"}]
    chat.hear("2024-01-01", text, {"statements": [], "same": same}, speaker=None)
    assert column(chat, "find *") == ["user likes tea"]
    assert chat.resolve("US")[0].entity == chat.resolve("United States")[0].entity
