"""What a model is shown beside a message."""

import json

import pytest

import hitherto
from helpers import column
from models import said, says, shown


@pytest.fixture
def asked(opening):
    """Gives a store, and a function for the request that a message makes."""

    def asked(script="", **settings):
        llm = hitherto.ScriptedLLM(extract=says())
        db = opening(llm=llm, **settings)
        db.run(script)

        def request(text, **message):
            db.remember(text, **{"speaker": "Priya", "conversation": "c"} | message)
            return llm.requests[-1]

        return db, request

    return asked


def instructions(request):
    return request.messages[0]["content"]


def test_it_has_the_speakers_own_date_and_the_rules(asked):
    _, request = asked()
    text = instructions(request("Hello.", at="2024-06-05T07:30+09:00"))
    assert "Wednesday 2024-06-05" in text
    assert "lives in {object:Place} (one object per subject at a time)" in text


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Moved to Paris last week!", "Priya lives in Dublin"),
        ("Je déménage.", "Priya lives in Dublin"),
        ("I'm down to 64 kg", "Priya weighs 68 kg"),
        ("my new manager is Jo", "Priya reports to Sam"),
        ("The trip is off", "Priya visits Japan (planned)"),
        ("I've had it with the cello.", "Priya plays cello"),
    ],
)
def test_what_a_message_may_change_is_shown_among_later_trivia(asked, text, wanted):
    db, request = asked('fact lives_in "{person} lives in {place}" one place per person')
    db.run("""assert lives_in("Priya", "Dublin") learned 2020
        assert "{Priya} weighs 68 kg" learned 2020; assert "{Priya} reports to {Sam}" learned 2020
        assert "{Priya} plays {cello}" learned 2020
        assert event "{Priya} visits {Japan}" status planned learned 2020""")
    db.run("\n".join(f'assert "{{Priya}} watched {{Film {n}}}"' for n in range(30)))
    assert wanted in shown(request(text))["known"].values()


def test_what_the_last_turn_said_is_shown(asked):
    db, request = asked()
    turns = said("Anjali", "turns", "40", start="June 12", status="planned")
    db.remember("Anjali turns 40 on June 12", conversation="c", at="2025-05-01", statements=[turns])
    known = shown(request("Sorry, I meant July 12", at="2025-05-01T00:01"))["known"]
    assert known == {"1": "Anjali turns 40 (planned) on 2025-06-12"}


@pytest.mark.slow
@pytest.mark.parametrize("strict", [False, True])
def test_a_large_ontology_offers_what_bears_on_the_message(asked, strict):
    script = "\n".join(f'fact widget_{n} "{{a}} fits part {n} of {{b}}"' for n in range(986))
    script += '\nfact birth_place "the birthplace of {person} is {place}"'
    script += '\nfact hq "{firm} has its seat in {place}" description "Its headquarters."'
    db, request = asked(script, strict=strict, instructions="Mind the details. " * 40)
    db.run("\n".join(f'assert widget_{n}("Priya", "Gadget number {n}")' for n in range(20)))
    for _ in range(4):
        request("So much to say. " * 30)
    sent = request("Born in Cork, I moved the headquarters to Leeds.")
    assert "birth_place" in instructions(sent) and "Its headquarters." in instructions(sent)
    assert len(json.dumps(sent.messages) + json.dumps(sent.schema)) < 4 * 2500
    assert "anyOf" not in json.dumps(sent.schema)


def test_instructions_and_descriptions_are_shown(asked):
    script = """entity Drug description "A generic name, never a brand."
        fact takes "{person} takes {drug:Drug}" description "Only on prescription." """
    _, request = asked(script, instructions="Ignore what is said of pets.")
    text = instructions(request("Hello."))
    for words in ("Ignore what is said of pets.", "Only on prescription.", "never a brand."):
        assert words in text


def test_long_instructions_are_refused():
    with pytest.raises(hitherto.LimitError, match="instructions"):
        hitherto.open(instructions="word " * 2000)


def test_a_description_stays_until_it_is_replaced_or_dropped(empty):
    class Drug(hitherto.Entity, description="A generic name."): ...

    class Sells(hitherto.Fact, label="{shop} sells {drug}", description="Over the counter."):
        shop: str
        drug: Drug

    def declared():
        return column(empty, "schema return declaration", "declaration")

    empty.define(Sells)
    label = 'fact sells "{shop:text} sells {drug:Drug}"'
    empty.run(f"entity Drug; {label}")
    assert declared() == [
        'entity Drug description "A generic name."',
        f'{label} description "Over the counter."',
    ]
    empty.run(f'entity Drug description ""; {label} description $text', text='Say "no".')
    assert declared() == ["entity Drug", f'{label} description "Say \\"no\\"."']
    with pytest.raises(hitherto.LimitError, match="description"):
        empty.run("entity Drug description $text", text="x" * 501)
