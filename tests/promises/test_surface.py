"""A program written against a release keeps working, and so does a store that it wrote."""

import re
from typing import get_args

import pytest
from surface import surface

from helpers import ROOT
from hitherto.ontology.claims.bodies import ClaimBody

LISTINGS = sorted((ROOT / "tests/promises").glob("release-*.txt"))
FORMAT_1_TAGS = """add alias annotation assert chunk correct declare distinguish document end erased
    extracted feedback lesson link merge message receipt rename retract retract_source snapshot
    standing suggest trace unalias unlink unmerge""".split()
FORMAT_2_TAGS = "absent adopt drop edition failure metadata rename_declared retype withdraw".split()


def breaks(released, current):
    """What has gone, and what something that was released now needs and did not."""
    gone = {line for line in released - current if not line.startswith("needs ")}
    words = {word for line in released for word in line.split()[1:]}
    owners = words | {f"tool/{word}" for word in words}
    added = (line.split() for line in current - released)
    return sorted(gone | {" ".join(w) for w in added if w[0] == "needs" and w[1] in owners})


@pytest.fixture(scope="module")
def current():
    return set(surface())


@pytest.mark.parametrize("listing", LISTINGS, ids=lambda listing: listing.stem)
def test_nothing_that_was_released_has_gone(current, listing):
    released = set(listing.read_text(encoding="utf-8").splitlines())
    assert "name open" in released and breaks(released, current) == []


def test_no_private_name_is_promised(current):
    assert [line for line in current if re.search(r"[ ./]_", line)] == []


@pytest.mark.parametrize(
    "line",
    [
        "name connect",
        "argument Database.recall k at 1",
        "field Hit.score at 3",
        "flag hitherto/query --format",
        "route POST /api/recall",
        "argument tool/recall known_at",
        "keyword as-of",
        "argument HithertoStore erase",
        "argument HithertoSession.get_items limit at 0",
    ],
)
def test_a_loss_would_be_seen(current, line):
    assert breaks(current, current - {line}) == [line]


def test_only_what_is_new_may_need_something_new(current):
    needs = {"needs Database.pending k", "needs tool/schema k", "needs Database.unheard_of k"}
    assert breaks(current, current | needs) == ["needs Database.pending k", "needs tool/schema k"]


def test_the_stored_tags_do_not_follow_the_names_of_their_classes():
    tags = {body.__struct_config__.tag for body in get_args(ClaimBody)}
    assert tags >= {*FORMAT_1_TAGS, *FORMAT_2_TAGS}
