"""Lessons and notes share one rule for what is a repeat."""

import pytest

DIFFERENT = [
    ("Give the amount in euros, not dollars.", "Give the amount in dollars, not euros."),
    ("Prefer the newest edition of the handbook.", "Prefer the oldest edition of the handbook."),
    ("Check the start date before answering.", "Check the end date before answering."),
    ("Check the date before answering.", "Check the date after answering."),
    ("Check the date before answering.", "Answer before checking the date."),
    ("Quote the first edition.", "Quote the last edition."),
    ("Prefer facts over messages.", "Prefer messages over facts."),
    ("Don't guess; cite.", "Don't cite; guess."),
    (
        "Use euros for France and dollars for Canada.",
        "Use dollars for France and euros for Canada.",
    ),
    ("Keep rows where x > 5.", "Keep rows where x < 5."),
    ("Give 2 decimals.", "Give 3 decimals."),
    ("Give the date and the source.", "Give the date or the source."),
    ("Dana owes Bo money.", "Bo owes Dana money."),
    ("Dana flew from Oslo to Bergen.", "Dana flew to Oslo from Bergen."),
    ("Dana eats meat.", "Dana refuses to eat meat."),
    ("Dana eats meat.", "Dana rarely eats meat."),
    ("Dana likes tea.", "Dana's sister likes tea."),
    ("Dana lives in Oslo.", "Dana lived in Oslo."),
    ("Dana mag Tee.", "Dana mag Tee nicht."),
]
REWORDED = [
    ("Check the start date before answering.", "Before answering, please check the start date."),
    ("Check the start date before answering.", "Always verify start dates before you reply."),
    ("Give the amount in euros, not dollars.", "State amounts in euros rather than dollars."),
    ("Prefer the newest edition of the handbook.", "Prefer the handbook's latest edition."),
    ("Never guess a date.", "Don't guess dates."),
    ("Do not use jargon.", "Avoid using jargon."),
    ("Check the employment dates before answering.", "Check the dates before answering."),
    ("Dana prefers short answers in the morning.", "In the morning Dana prefers brief replies."),
]


def kept(db, first, second):
    """How many lessons there are, and how many notes, after both were given as each."""
    lessons = {db.teach(text) for text in (first, second)}
    db.note(first)
    db.note(second)
    return len(lessons), 2 - len(db.merge_notes())


@pytest.mark.parametrize(("first", "second"), DIFFERENT)
def test_what_says_something_else_is_kept(fresh_space, first, second):
    assert kept(fresh_space(), first, second) == kept(fresh_space(), second, first) == (2, 2)


@pytest.mark.parametrize(("first", "second"), REWORDED)
def test_a_rewording_is_a_repeat(fresh_space, first, second):
    assert kept(fresh_space(), first, second) == (1, 1)
