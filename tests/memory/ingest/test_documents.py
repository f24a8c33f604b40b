"""Documents: their markup, and what becomes of them as their files move, change and go."""

import os
import shutil
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import hitherto
from exports import ingested, write
from helpers import BOTH_WAYS, ROOT, column, stored_bytes, table
from hitherto.extractors.texts.documents import markdown, markup
from hitherto.memory.ingest import documents

LEASE = "The tenant rents the flat for a year, and pays on the first day of each month. {}."
ANA, BO = LEASE.format("Ana lives in Bergen"), LEASE.format("Bo lives in Porto")


def facts(db, clause=""):
    return sorted(column(db, f"find * {clause}"))


def listed(db):
    return sorted(table(db, "documents return id, path, edition"))


@pytest.fixture
def notes(tmp_path):
    return tmp_path / "notes"


@pytest.fixture
def ingest(empty, notes):
    """Writes files into a folder, and ingests it."""

    def ingest(files=None, folder=notes, **options):
        return ingested(empty, write(folder, files or {}), **options)

    return ingest


@BOTH_WAYS
def test_a_moved_file_stays_one_document(empty, ingest, notes):
    ingest({"draft.md": "Ana speaks Dutch."}, at=2020)
    (notes / "done").mkdir()
    (notes / "draft.md").rename(notes / "done/final.md")
    report = ingest()
    assert (report.chunks, report.documents) == (0, {"moved": 1})
    assert "done/final.md: it has moved from draft.md" in report.notices[0]
    assert [hit.text for hit in empty.recall("Dutch", only="chunks").hits] == ["Ana speaks Dutch."]
    assert ingest().passed_over == {"unchanged documents": 1}
    ingest({"done/final.md": "Ana speaks Greek.", "draft.md": "Bo speaks Welsh."})
    assert facts(empty) == ["Ana speaks Greek", "Bo speaks Welsh"]
    assert facts(empty, "known-at 2021") == ["Ana speaks Dutch"]
    assert listed(empty) == [("draft.md", "done/final.md", 2), ("notes/draft.md", "draft.md", 1)]
    assert column(empty, 'chunks "done/final.md"') == ["Ana speaks Greek."]


def test_a_renamed_file_is_followed_when_it_is_given_alone(empty, ingest, notes):
    ingest({"a.md": ANA})
    assert empty.ingest((notes / "a.md").rename(notes / "b.md")).documents == {"moved": 1}


@BOTH_WAYS
@pytest.mark.parametrize("nothing", ["", " \n", "<!-- later -->", "~~Ana speaks Dutch.~~"])
def test_an_emptied_file_is_no_longer_current(empty, ingest, nothing):
    ingest({"a.md": "Ana speaks Dutch."}, at=2020)
    report = ingest({"a.md": nothing}, at=2022)
    assert (report.documents, report.skipped) == ({"emptied": 1}, [])
    assert (facts(empty), listed(empty), empty.recall("Dutch").hits) == ([], [], [])
    assert facts(empty, "known-at 2021") == ["Ana speaks Dutch"]
    assert column(empty, "chunks known-at 2021") == ["Ana speaks Dutch."]
    assert ingest().passed_over["empty files"] == 1
    ingest({"a.md": "Ana speaks Dutch."})
    assert (facts(empty), listed(empty)) == (["Ana speaks Dutch"], [("a.md", "a.md", 3)])


@BOTH_WAYS
def test_a_file_that_is_gone_is_kept_unless_pruned(empty, ingest, notes, tmp_path):
    ingest({"old/a.md": "Ana speaks Dutch."})
    empty.ingest(write(notes, {"c.rst": "Cy speaks Welsh."}) / "c.rst")
    shutil.rmtree(notes / "old")
    report = ingest({"b.md": "Bo speaks Dutch."})
    assert report.documents == {"new": 1, "kept": 1}
    assert "old/a.md: the file is gone, but the document is kept" in report.notices[0]
    assert empty.ingest(notes / "b.md", prune=True).documents == {}
    assert ingest({"d.md": "Tea."}, tmp_path / "notes2", prune=True).documents == {"new": 1}
    assert ingest({"b.md": b"\xff"}, prune=True).documents == {"retired": 1}
    assert facts(empty) == ["Bo speaks Dutch", "Cy speaks Welsh"]


def test_a_file_that_is_renamed_and_edited_at_once(empty, ingest, notes):
    ingest({"a.md": ANA})
    (notes / "a.md").unlink()
    report = ingest({"b.md": BO, "c.md": ANA.replace("Bergen", "Oslo")}, prune=True)
    assert 'c.md: it is taken for a.md, moved and edited: edition 2 of "a.md"' in report.notices
    assert facts(empty) == ["Ana lives in Oslo", "Bo lives in Porto"]


def test_an_inboxs_next_letter_does_not_replace_the_last(empty, ingest, notes):
    ingest({"a.md": ANA})
    (notes / "a.md").unlink()
    assert ingest({"b.md": BO}).documents == {"new": 1, "kept": 1}
    assert facts(empty) == ["Ana lives in Bergen", "Bo lives in Porto"]
    ingest({"done/a.md": ANA.replace("Bergen", "Oslo")})
    assert facts(empty) == ["Ana lives in Oslo", "Bo lives in Porto"]


def test_a_document_that_becomes_a_chat_is_retired(empty, ingest):
    ingest({"a.txt": "Ana speaks Dutch."})
    assert ingest({"a.txt": "2023-01-24 19:00 - Bo: I like tea."}).documents == {"retired": 1}
    assert facts(empty) == ["Bo likes tea"]


def test_the_same_text_counts_for_more_than_a_likeness(empty, ingest, notes):
    ingest({"a.md": ANA})
    (notes / "a.md").rename(notes / "z.md")
    ingest({"b.md": BO})
    assert listed(empty) == [("a.md", "z.md", 1), ("b.md", "b.md", 1)]


def test_a_file_moved_over_another_leaves_no_copy(empty, ingest, notes):
    ingest({"a.md": ANA, "b.md": BO})
    (notes / "a.md").replace(notes / "b.md")
    assert ingest().documents == {"changed": 1, "retired": 1}
    assert (facts(empty), listed(empty)) == (["Ana lives in Bergen"], [("b.md", "b.md", 2)])


@BOTH_WAYS
@pytest.mark.parametrize("calls", [[[""]], [["ana"], ["bo"]], [["ana/lease.md", "bo/lease.md"]]])
@pytest.mark.parametrize("second", [ANA, BO], ids=["same", "alike"])
def test_namesakes_that_both_exist_are_two_documents(empty, notes, calls, second):
    write(notes, {"ana/lease.md": ANA, "bo/lease.md": second})
    for call in calls:
        empty.ingest(*(notes / path for path in call))
    assert empty.ingest(write(notes, {"bo/lease.md": BO})).passed_over["unchanged documents"]
    assert (len(listed(empty)), facts(empty)) == (2, ["Ana lives in Bergen", "Bo lives in Porto"])


def test_a_file_given_alone_is_the_next_edition_of_a_like_namesake(empty, notes):
    later = ANA.replace("Bergen", "Oslo")
    write(notes, {"1/lease.md": ANA, "2/lease.md": later, "3/lease.md": "Cy speaks Welsh."})
    reports = [empty.ingest(notes / folder / "lease.md") for folder in "123"]
    assert "kept apart if they are ingested together" in reports[1].notices[0]
    assert facts(empty) == ["Ana lives in Oslo", "Cy speaks Welsh"]


@BOTH_WAYS
def test_all_that_changed_in_a_moved_folder_is_followed(empty, ingest, notes, tmp_path):
    speakers = {"a.md": "Ana", "b.md": "Bo", "c.md": "Cy", "x/d.md": "Di"}
    ingest({f"{n}.md": f"Page {n}." for n in range(3)})
    ingest({path: f"{name} speaks Welsh." for path, name in speakers.items()})
    moved = notes.rename(tmp_path / "elsewhere")
    shutil.rmtree(moved / "x")
    report = ingest({"a.md": "", "b.md": "Eve likes figs."}, moved)
    assert report.documents == {"moved": 5, "emptied": 1, "changed": 1, "kept": 1}
    assert ingest({}, moved, prune=True).documents == {"retired": 1}
    assert facts(empty) == ["Cy speaks Welsh", "Eve likes figs"]


def test_one_file_in_common_does_not_make_a_moved_folder(empty, ingest, notes, tmp_path):
    ingest({"licence.txt": "Free to use.", "report.md": "Ana speaks Dutch."})
    shutil.rmtree(notes)
    ingest({"licence.txt": "Free to use.", "report.md": "Bo likes figs."}, tmp_path / "next")
    assert facts(empty) == ["Ana speaks Dutch", "Bo likes figs"]


def test_a_folder_that_has_moved(empty, ingest, notes, tmp_path):
    ingest({"a.md": "Cy speaks Welsh.", "flat/lease.md": ANA})
    moved = notes.rename(tmp_path / "elsewhere")
    report = ingest({"flat/lease.md": ANA.replace("Bergen", "Oslo")}, moved)
    assert report.documents == {"moved": 2, "changed": 1}
    assert facts(empty) == ["Ana lives in Oslo", "Cy speaks Welsh"]


def test_a_file_is_the_same_by_whatever_path_it_is_reached(empty, ingest, notes, tmp_path):
    ingest({"flat/lease.md": ANA})
    (tmp_path / "link").symlink_to(notes)
    paths = notes / "flat", notes / "flat/../flat/lease.md", tmp_path / "link", tmp_path
    assert [empty.ingest(path).documents for path in paths] == [{}] * 4
    assert empty.ingest(*paths).passed_over["unchanged documents"] == 1


def test_the_store_keeps_no_name_of_a_folder_above(path, tmp_path):
    with hitherto.open(path) as db:
        db.ingest(write(tmp_path / "quillfern/notes", {"a.md": ANA}))
    assert b"quillfern" not in stored_bytes(path)


NAMES = st.sampled_from(["a.md", "b.md", "x/a.md", "x/y/c.md"])
TEXTS = st.sampled_from(["", ANA, BO, "Cy speaks Welsh.", "Cy speaks Greek."])


@given(st.lists(st.dictionaries(NAMES, TEXTS), min_size=2, max_size=4))
def test_a_pruned_folder_is_what_the_store_has(fresh_space, tmp_path_factory, states):
    db, folder = fresh_space(), tmp_path_factory.mktemp("states") / "notes"
    for files in states:
        shutil.rmtree(folder, ignore_errors=True)
        db.ingest(write(folder, files | {"z.md": "Always here."}), prune=True, extract=False)
        paths = dict(table(db, "documents return id, path"))
        stored = sorted((paths[id], text) for id, text in table(db, "chunks return document, text"))
        assert stored[:-1] == sorted((name, text) for name, text in files.items() if text)


@pytest.mark.parametrize(("days", "edition"), [(25, 2), (30, 3)])
def test_a_released_stores_document_is_found_again(tmp_path, notes, days, edition):
    with tarfile.open(ROOT / "tests/stores/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with hitherto.open(tmp_path / "store") as db:
        db.ingest(write(notes, {"rules.md": f"# Rules\n\nLeave is {days} days."}))
        (notes / "rules.md").rename(notes / "leave.md")
        db.ingest(notes)
        assert (listed(db), db.check()) == ([("rules.md", "leave.md", edition)], [])


def test_documents_that_were_stored_without_their_paths(empty, ingest, notes, monkeypatch):
    def placed(document, file):
        return replace(document, folder=file.place.folders[-1])

    write(notes, {"ana/lease.md": ANA, "x/draft.md": "Cy speaks Welsh.", "x/b.md": "Tea."})
    with monkeypatch.context() as patch:
        patch.setattr(documents, "_placed", placed)
        empty.ingest(*notes.rglob("*.md"))
    empty.ingest(write(notes, {"bo/lease.md": BO}) / "bo")
    (notes / "x/draft.md").rename(notes / "final.md")
    assert ingest({"x/b.md": "Something else."}).documents == {"moved": 1, "changed": 1}
    assert listed(empty) == [
        ("b.md", "x/b.md", 2),
        ("bo/lease.md", "lease.md", 1),
        ("draft.md", "final.md", 1),
        ("lease.md", "ana/lease.md", 1),
    ]


@BOTH_WAYS
def test_all_else_in_a_folder_is_counted(ingest, notes):
    others = {"a.docx": "x", "b.csv": "x", ".git/HEAD": "x", "package.json": {}, "new.md": ""}
    write(notes, others | {"x/bad.txt": b"\xff", os.fsdecode(b"caf\xe9.md"): "Tea."})
    (notes / "loop").symlink_to(notes)
    os.mkfifo(notes / "pipe.txt")
    report = ingest()
    assert report.chunks == 1 and report.skipped[0].startswith("x/bad.txt, line 1")
    assert "files of other kinds are passed over: a.docx, b.csv and pipe.txt" in report.notices
    assert report.passed_over == {
        "files of other kinds": 3,
        "hidden files and folders": 1,
        "links to folders": 1,
        "JSON files with no chat": 1,
        "empty files": 1,
        "unreadable files": 1,
    }


def test_front_matter_can_be_recalled(empty, ingest):
    ingest({"jam.md": "---\nauthor: Ysolde\ntags: [quince]\n---\n# Jam\n\nBoil it."})
    assert all(empty.recall(word).hits for word in ("Ysolde", "quince"))


@pytest.mark.parametrize(
    ("text", "title", "blocks"),
    [
        ('---\ntitle: "Jam"\n---\nBoil.', "Jam", ['title: "Jam"', "Boil."]),
        ("--- \n# note\ntags:\n  - a\n...", None, ["# note\ntags:\n  - a"]),
        ("---\nby:\n  title: Dr\nold: 'a, b'\n---\n", None, ["by:\n  title: Dr\nold: 'a, b'"]),
        ("---\ntitle: >\n  Jam\n---\n", None, ["title: >\n  Jam"]),
        ('+++\n[by]\ntitle = "Dr"\n+++\n# Jam\nBoil.', "Jam", ['[by]\ntitle = "Dr"', "Boil."]),
        ("---\ntitle: Jam\n---\n# Ask Ann", "Jam", ["title: Jam", "Ask Ann"]),
        (
            "# Jam\n## Ann left\n## Next\n### Now\nBoil.\n## End",
            "Jam",
            ["Ann left", "Boil.", "End"],
        ),
        ("2*3*4 in __init__.py, *so* **b**ig", None, ["2*3*4 in __init__.py, so big"]),
        ("In a <script> tag.\n\nMore.", None, ["In a <script> tag.", "More."]),
        ("<style> is a tag.\n\nMore.", None, ["<style> is a tag. More."]),
        ("cp <source> if a<b and c>d<br>so", None, ["cp <source> if a<b and c>d so"]),
        ("<div>\n\nText\n\n</div>\n\n<name>", None, ["Text", "<name>"]),
        ('---\ntitle: "A: b" # c\n---\n', "A: b", ['title: "A: b" # c']),
        ("Use List<String>, <b>not</b> <name>", None, ["Use List<String>, not <name>"]),
        ("---\nJust prose.\n\n---\nMore.", None, ["Just prose.", "More."]),
        (
            "Rent is ~~900~~ 950.\n\nA <s> token.\n\nMore.",
            None,
            ["Rent is 950.", "A <s> token.", "More."],
        ),
    ],
)
def test_markdown(text, title, blocks):
    found = markdown.read(text)
    assert (found.title, [block.text for block in found.blocks]) == (title, blocks)


HEAD = "<table><tr><th>Party<th>Name<th>Year"


@pytest.mark.parametrize(
    ("text", "blocks"),
    [
        ("<p>It is <del>900</del><ins>950</ins>.<p><s>Gone <b>too</b></s>", ["It is 950."]),
        ('<ul><li style="text-decoration: line-through">Old<li>New</ul>', ["New"]),
        ('<p hidden>No<p style="display:none">No</p><nav>No</nav><p>Yes', ["Yes"]),
        ("<p>10<sup>2</sup> m<sup>2</sup> on the 4<sup>th</sup>", ["10^2 m2 on the 4th"]),
        (
            f"{HEAD}<tr><td rowspan=2>Red<td>Ana<td>2020<tr><td>Bo<td>2021<tr><td>Blue<td>Cy",
            [
                "Party: Red; Name: Ana; Year: 2020",
                "Party: Red; Name: Bo; Year: 2021",
                "Party: Blue; Name: Cy",
            ],
        ),
        (
            f"{HEAD}<tr><td colspan=2>None<td>2020<tr><td colspan=3>A note",
            ["Party: None; Name: None; Year: 2020", "A note"],
        ),
        (
            "<table><tr><th colspan=3>Chairs<tr><th rowspan=2>Name<th colspan=2>Term"
            "<tr><th>Start<th>End<tr><th>Ana<td>2020<td>2021</table>",
            ["Chairs", "Name: Ana; Term Start: 2020; Term End: 2021"],
        ),
        (f"{HEAD}<tr><td hidden>Red<td>Ana<td><s>2020</s>", ["Name: Ana"]),
        (
            f"{HEAD}<tr><td>Red<table><tr><td>Inner</table><td>Ana<td>2020</table>",
            ["Inner", "Party: Red; Name: Ana; Year: 2020"],
        ),
        (
            f"{HEAD}<tbody><tr><td rowspan=0>Red<td>Ana<tr><td>Bo<tbody><tr><td>Blue<td>Cy",
            ["Party: Red; Name: Ana", "Party: Red; Name: Bo", "Party: Blue; Name: Cy"],
        ),
        ("<table><thead><tr><td>Name<td>Age<tbody><tr><td>Ana<td>7", ["Name: Ana; Age: 7"]),
        (
            "<table><tr><th>Name<th>Height<tr><th><th>cm<tr><td>Ana<td>170<tr><th>Sum<th>170"
            "<tr><th>Town<th>Size<tr><td>Oslo<td>Big",
            ["Name: Ana; Height cm: 170", "Name: Sum; Height cm: 170", "Town: Oslo; Size: Big"],
        ),
        ("<table><tr><th>Closed<th>Ask Ana</table>", ["Closed; Ask Ana"]),
        (
            f"{HEAD}<tr hidden><td rowspan=2>Red<td>Ana<tr><td>Blue<td>Bo",
            ["Party: Blue; Name: Bo"],
        ),
        ("<table><tr><td colspan=999999999 rowspan=x>A<td>B</table>", ["A; B"]),
    ],
)
def test_html(text, blocks):
    assert [block.text for block in markup.html(text).blocks] == blocks


def test_what_markdown_drops_is_told():
    found = markdown.read("---\nby: Ann\n---\n<!-- soon -->\n\n|a|\n|-|\n|1|\n|2|3|\n|4\\|5||")
    assert found.notices[0].endswith("are left out: 9")
    assert +found.passed_over == {"comments in markup": 1}


def test_struck_out_text_is_counted_and_gives_no_statement(empty, ingest):
    report = ingest({"a.html": "<p>Tea.<p><s>Ana lives in Bergen.</s><img src=a.png>"})
    assert report.passed_over == {"struck-out passages": 1, "media and attached files": 1}
    assert facts(empty) == []
