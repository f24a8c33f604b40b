"""Write the sample store of the current format. Never replace that of a released format."""

import json
import tarfile
import tempfile
from pathlib import Path

import hitherto
from hitherto.store.kuzu.migrations import current_format

HERE = Path(__file__).parent
MORE = """
fact paid "{who:Person} paid {amount:number} on {day:date}, {cash:boolean}: {what:text}"
assert paid("Dana", 12.5, 2024-Q1, true, "tea") status planned confidence 0.5 importance 2
assert "{Alex} hums" learned 2023 source "gossip" as #hums
assert "{Secret} is gone"
add Person "D. W." as @dw learned 2022
merge @dw into "Dana" learned 2023
unmerge @dw learned 2024
alias "Acme Inc" for "Acme"; unalias "Acme Inc"; rename "Globex" to "Globex Labs"
link #hums leads_to #globex learned 2024; unlink #hums leads_to #globex learned 2024-06
retract source "gossip" learned 2025
end lives_in("Alex", "Oslo") on 2025
retract met()
erase "Secret"
rename "Acme" to "Acme Labs" on 2024-02
entity Place description "A town, and not a building."
fact knows "{a:Person} knows {b:Person}" symmetric where ?a != ?b iri "urn:example:knows"
assert "{Alex} knows {Dana}"; adopt knows
rename fact knows to friend_of; rename role a of knows to person; rename entity Place to Town
entity Spare; drop entity Spare; add Town "Rex"; retype "Rex" as Dog
"""
QUERIES = [
    "schema",
    "changes",
    "entities",
    'find friend_of(person: "Dana", b: ?other)',
    "why #globex",
    "find ?a leads_to ?b known-at 2024-03",
    'about "D. W." known-at 2023',
    "find works_at() as-of 2022",
    "matches",
    "notes return id, text, tags, links, forgotten",
    "chunks",
    "messages",
    "messages known-at 2025",
    "traces return question, answer, correct, comment, cited",
    "lessons",
]

with tempfile.TemporaryDirectory() as folder:
    with hitherto.open(
        Path(folder, "store"), timezone="Europe/Oslo", llm=False, embedder=False
    ) as db:
        db.run((HERE.parent.parent / "examples/team.hto").read_text() + MORE)
        for year, place in (("2024", "Rome"), ("2022", "Pisa")):
            rows = [{"person": "Bo", "place": place}]
            db.import_table(rows, predicate="lives_in", snapshot=year, force=True)
        db.remember(
            "I moved to Bergen in March 2025.", speaker="Alex", at="2025-04-01T09:00+09:00", id="m1"
        )
        db.remember("Dana Whitfeild lives in Bergenn.", at="2025-04-02")
        db.remember("I like tea.", speaker="Bo", at="2025-04-03", id="m3", metadata={"app": "web"})
        db.revise("m3", "I like coffee.", metadata={"app": ["web", 2]})
        db.forget("m3", with_statements=True)
        db.run('fact serves "{person:Person} serves {body}[ as {post:text}]"')
        serves = {"subject": "I", "predicate": "serves", "object": "Unicef"}
        for said, more in (("I serve Unicef as envoy.", ["post: envoy"]), ("I serve Unicef.", [])):
            db.remember(said, speaker="Cy", at="2025-04-04", statements=[serves | {"more": more}])
        db.note("Alex tunes the violin.", tags=["music"])
        db.forget(db.note("The violin needs strings.").id)
        for days in (20, 25):
            (rules := Path(folder, "rules.md")).write_text(f"# Rules\n\nLeave is {days} days.")
            db.ingest(rules)
        db.feedback(db.ask("How long is leave?").trace_id, True, "as written")
        db.teach("Give the edition.")
        answers = {query: db.query(query).to_dicts() for query in QUERIES}
    Path(folder, "answers.json").write_text(json.dumps(answers, indent=1))
    with tarfile.open(HERE / f"format-{current_format()}.tar.xz", "w:xz") as archive:
        for name in ("store", "answers.json"):
            archive.add(Path(folder, name), name)
