"""Dates in words."""

from datetime import UTC, datetime

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import hitherto

SATURDAY = datetime(2024, 6, 15, 10)
READINGS = """
last March                       | 2024-03
yesterday                        | 2024-06-14
three days ago                   | 2024-06-12
two years ago                    | 2022
last week                        | 2024-W23
next quarter                     | 2024-Q3
Q1 2021                          | 2021-Q1
the 1990s                        | 1990s
5 March 2019                     | 2019-03-05
March 5th, 2019                  | 2019-03-05
last Friday                      | 2024-06-14
next Friday                      | 2024-06-21
summer 2022                      | 2022-06..2022-08
from 2019 to 2021                | 2019..2021
since 2019                       | 2019..
until March 2025                 | ..2025-03
Christmas 2020                   | 2020-12-25
We moved in October.             | 2023-10
We will move in May.             | 2025-05
in May                           | 2024-05
in October                       | 2024-10
25/12/2020                       | 2020-12-25
5/12/2020                        | None
from 2015-18                     | 2015..2018
2020/23/Sep                      | 2020-09-23
2020-23-sep                      | 2020-09-23
1998 to 02                       | 1998..2002
2010/11                          | 2010-11
2023-02-30                       | None
2023-13                          | None
It cost 2000 dollars.            | None
We paid $1999 for it.            | None
Meet me in room 1984.            | None
About 2000 people came.          | None
It runs Windows 2000             | None
In 2014 sales rose.              | 2014
It was the 2019 elections.       | 2019
February 30, 2023                | None
soon                             | None
You may go.                      | None
Room 2019B                       | None
                                 | None
"""


@pytest.mark.parametrize("line", READINGS.strip("\n").splitlines())
def test_readings(line):
    text, expected = (part.strip() for part in line.split("|"))
    assert str(hitherto.when(text, relative_to=SATURDAY)) == expected


def test_the_end_is_exclusive_and_an_open_side_is_none():
    march, since = (hitherto.when(text, SATURDAY) for text in ("last March", "since 2019"))
    assert (march.start, march.end) == tuple(datetime(2024, m, 1, tzinfo=UTC) for m in (3, 4))
    assert since.end is None


def test_the_order_of_day_and_month_can_be_given():
    assert str(hitherto.when("5/12/2020", SATURDAY, dayfirst=True)) == "2020-12-05"


WORDS = """a an and ago after before between from to until since in on of the last next this past
first second third end early mid half few two twenty hundred 0 1 5 31 53 99 2019 9999 99999999 1st
day days week weeks weekend month months quarter year years decade century q1 may february monday
summer easter today tomorrow now - / , 's will was bc 3pm""".split()


@settings(max_examples=500)
@given(st.lists(st.sampled_from(WORDS), max_size=7).map(" ".join) | st.text(), st.datetimes())
@example("in and days", SATURDAY)
def test_no_text_crashes_it(text, reference):
    period = hitherto.when(text, reference)
    assert period is None or not (period.start and period.end) or period.start < period.end
