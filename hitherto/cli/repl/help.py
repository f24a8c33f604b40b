"""The REPL's help. Indented lines are examples, and the tests run them in this order."""

from __future__ import annotations

import re
import textwrap
from itertools import chain

from hitherto.dsl.syntax import keyword_text
from hitherto.errors import InvalidError, listed, quoted, suggestion
from hitherto.graph.expression_tree import AGGREGATES, SHARED_FIELDS
from hitherto.graph.querying.expressions.functions import ARGUMENTS
from hitherto.ontology.time.clauses import TIME_CLAUSES

_OVERVIEW = """\
Declare, write, then ask:
  fact works_at "{person:Person} works at {employer:Company}" one employer per person
  assert works_at("Dana", "Acme") from 2019 learned 2022-01-10
  find works_at("Dana", ?employer) as-of 2023-04-01 known-at 2023-04-15
  timeline "Dana"
  schema

pin as-of 2020        ask everything as of then; also `pin known-at 2020`, and `unpin`
space NAME            work in another space
format json           print as table, json, jsonl or csv
import FILE …         load a table, RDF or claims; `export FILE` writes them. See `help import`
exit                  leave, as Ctrl-D does. Ctrl-C cancels a query

Enter runs a statement once it is whole. Alt-Enter starts a new line. Ctrl-R searches history."""

TOPICS = {
    "declare": """\
A label gives the roles, their types and the wording. `+` takes several; `[ ]` is optional.
  entity Company is Organization
  fact lives_in "{person:Person} lives in {place:Place}" one place per person
  event met "{people:Person+} met[ in {place:Place}]"
  schema""",
    "ontology": """\
Every change keeps all history and ids, and an old name goes on working.
  fact knows "{a:Person} knows {b:Person}" symmetric where ?a != ?b
  rename fact knows to friend_of
  rename role a of friend_of to person
  drop fact friend_of
`labels` lists the wordings that have no predicate, and `adopt` gives one to those with its own.
  assert "{Kim} collects {stamps}"
  labels
  fact collects "{person:Person} collects {thing}"
  adopt collects
  retype "stamps" as Hobby""",
    "assert": """\
Say when it held, when you learned it, and where from. Each clause is optional.
  assert works_at("Dana", "Globex") from 2023-03 learned 2023-03-20 source "hr" as #globex
  assert met(["Dana", "Alex"], "Oslo") on 2024-05-02 confidence 0.8 as #meeting
  assert "{Alex} likes to {play} {chess}" as #hobby""",
    "correct": """\
`correct`: we had a detail wrong. `end`: the world changed. `retract`: it was never true.
  correct #globex from 2023-05 learned 2023-06-01
  end works_at("Dana", "Globex") on 2024-01-31
  retract #hobby because "a different Alex\"""",
    "find": """\
Patterns join on their variables. `together` asks that they hold at the same instant.
  find works_at(?a, ?c), works_at(?b, ?c) together where ?a < ?b
  find works_at(?p, ?c), not met(people: ?p) as-of 2020
  find works_at(?p, ?c) return ?c, count(?p) as staff order by staff desc limit 10
  find works_at(?p, _) continuous within 7 days return ?p, days
  explain find works_at("Dana", ?c) as-of 2023""",
    "where": """\
`where` keeps rows: = != < <= > >=, `in`, `like`, `~` (contains), `is`, and `and`, `or`, `not`.
  find works_at(?p, ?c) where ?c in ["Acme", "Globex"] and ?p like "d%" and ?c is Company
A date is a range, so `<= 2023` takes all of 2023. A row whose date is too coarse to tell gets a ~.
  find works_at(?p, ?c) where valid_from <= 2023 and valid_to != null
Statements are related by `before`, `after`, `during` and `overlaps`.
  find works_at(?p, _) as ?a, works_at(?p, _) as ?b where ?a before ?b""",
    "return": """\
`return` picks columns. Beside count, sum, avg, min, max, median or collect, the others group.
  find works_at(?p, ?c) return ?p, collect(?c) as firms, count(*) as jobs having jobs > 1
Expressions have + - * /, round, abs, coalesce, lower, upper, length, and for dates year, quarter,
month, day, days and years. `order by` sorts, `offset` skips, and `limit` may count `per` group.
  find works_at(?p, ?c) return upper(?p.name), year(valid_from), round(days / 365, 1) as length
  find works_at(?p, ?c) return distinct ?p, ?c, valid_from order by valid_from desc limit 1 per ?p
What a row's statements have in common is in shared_from, shared_to and shared_days.
  find works_at(?p, ?c) valid-during 2023 return ?p, ?c, shared_days""",
    "groups": """\
A group in parentheses has its own time, `where`, `together`, `continuous`, `status` or `source`.
  find (works_at(?p, ?then) as-of 2020), (works_at(?p, ?later) as-of 2023)
  find met(people: ?p) as ?m, (works_at(?p, ?c) as-of ?m.valid_from)
`not`, `optional` and `or` take a pattern or a group. `anytime` frees one of the query's time.
  find works_at(?p, _) as ?t, not (works_at(?p, _) as ?u where ?u before ?t)
  find works_at(?p, _), optional (lives_in(?p, ?place) anytime) as-of 2020
  find works_at(?p, _) or lives_in(?p, _) return distinct ?p""",
    "series": """\
`each` year, quarter, month, week or day answers for every period, and adds the column `period`.
  find works_at(?p, _) as-of each year 2018..2024 return period, count(?p)
  find works_at(?p, ?c) valid-during each quarter 2023 return period, ?c, sum(shared_days)
  find works_at("Dana", ?c) as-of 2023-04-01 known-at each month 2023 return period, ?c""",
    "chains": """\
A chain follows one or more statements that hold at one instant. `path` may go `through` some.
  fact owns "{owner:Company} owns {share:number}% of {owned:Company}"
  find owns+("Acme", ?company) as-of 2020
  path "Acme" to "Globex" through owns""",
    "rules": """\
A rule derives facts, in one way for each `if`, for as long as their statements hold together.
At the prompt, an empty line ends it.
  rule controls "{a:Company} controls {b:Company}"
    if owns(?a, ?share, ?b) where ?share > 50
    if controls(?a, ?m), controls(?m, ?b)
  find controls("Acme", ?company) return ?company, valid_from, valid_to
  why controls("Acme", "Globex") as-of 2020""",
    "import": """\
`import` and `export` take the flags of the commands, which `import --help` lists.
import jobs.csv --predicate works_at --from start --until end
import foaf.ttl                             an ontology or data, as Turtle, RDF/XML or JSON-LD
export everything.jsonl                     the whole history, as claims
export graph.ttl --as-of 2023               the graph, as csv, parquet, graphml or ttl
export ontology.md                          the ontology, as Markdown with a diagram
export staff.csv find works_at(?p, "Acme")  one answer, as csv, json or jsonl""",
    "time": """\
What was true then: as-of, valid-during, valid-throughout. `certainly` drops rows marked ~.
  find works_at(?p, ?c) valid-during 2020..2022 certainly
What we knew then: known-at, learned-after, learned-before, recorded-at.
  find * as-of 2023-04-01 known-at 2023-04-15
Periods keep their precision: 1990s, 2019, 2019-Q2, 2019-03, 2019-W10, 2019-03-05T14:30, today.
  find * learned-after 3 days ago""",
    "explore": """\
These take every time clause, and `where`, `return` and `limit`.
  about "Dana", "Alex"
  timeline "Dana"
  path "Alex" to "Acme"
  recall "who employs Dana?" limit 3
In a timeline, █ holds, ░ is imprecise, ◆ is an event, ▶ goes on, and ? is undated.""",
    "entities": """\
`entities` lists them all, or those of a type and its subtypes, even if no statement has them.
  entities Person
  entities where name like "a%" return name, type, aliases""",
    "audit": """\
How the store came to believe what it does.
  history #globex
  why #globex
  changes learned-after 2023-05
  find works_at(?p, ?c) source "hr"
`conflicts` lists a broken `rule`, sources that differ on `dates`, and an `overlap` of two alike.
  conflicts""",
    "link": """\
Links are contains, clarifies, extends, causes, prevents, leads_to, precedes and similar.
  link #meeting contains #globex
  find ?whole contains+ ?part return ?whole.story, ?part.text
  unlink #meeting contains #globex""",
    "names": """\
Names are claims too, so `known-at` shows them as they were.
  add Person "D. Whitfield" as @dw
  alias "Acme Inc" for "Acme"
  rename "Globex" to "Globex Labs" on 2024-05
  history @dw
  merge @dw into "Dana"
  unmerge @dw
  distinguish @dw from "Dana"
  matches
To rename a type, a predicate or a role, see `help ontology`.""",
    "memory": """\
What `remember`, `note`, `ingest` and `ask` have left. `trace #id` tells one answer's story.
  messages limit 20 offset 40
  spaces
  notes where tags ~ "travel"
  documents
  traces where stale
  traces "where does Dana work?"
  playbook
  lessons learned-after 7 days ago""",
    "erase": """\
`erase` destroys an entity, a source, a space or one `#id`, at every point in time. It asks first.
With `deferred` it is quick, and leaves the bytes for a later `compact`.
For any other script, the command `hitherto run --dry-run` lists what it would change.
  erase "Alex" dry-run
  erase "Alex" dry-run list
  erase source "hr" dry-run
  compact""",
}


_TOPIC_OF = {
    **dict.fromkeys(("like", "in", "is", "and", "before", "after", "during", "overlaps"), "where"),
    **dict.fromkeys(("order", "having", "limit", "offset", "per", "distinct", "group"), "return"),
    **dict.fromkeys(
        (*AGGREGATES, *ARGUMENTS, *SHARED_FIELDS, "functions", "expressions"), "return"
    ),
    **dict.fromkeys(("not", "optional", "or", "anytime", "union"), "groups"),
    **dict.fromkeys(("each", "period", "chart"), "series"),
    **dict.fromkeys(
        (
            "rule",
            "if",
        ),
        "rules",
    ),
    **dict.fromkeys(("chain", "+", "through"), "chains"),
    **dict.fromkeys((*map(keyword_text, TIME_CLAUSES), "certainly"), "time"),
    **dict.fromkeys(("together", "continuous", "explain"), "find"),
    "symmetric": "ontology",
    "rename": "names",
    "source": "audit",
    "why": "audit",
    "path": "explore",
    "export": "import",
}
"""The words that several topics use, each with the topic that explains it."""
HELP_WORDS = list(dict.fromkeys([*TOPICS, *_TOPIC_OF]))


def help_text(topic: str) -> str:
    """The help on a topic or a keyword; or else the first that uses it. With none, the overview."""
    if not topic:
        topics = textwrap.fill(f"For more, `help TOPIC`: {listed(TOPICS, 'or')}.", 96)
        return f"{_OVERVIEW}\n{topics}"
    if (word := topic.split()[0]) in ("space", "pin", "unpin", "format", "exit"):
        return _OVERVIEW
    if text := TOPICS.get(_TOPIC_OF.get(word, word)):
        return text
    opening = (
        text for text in TOPICS.values() if f"\n  {word} " in f"{text} ".replace("\n", " \n")
    )
    using = (text for text in (*TOPICS.values(), _OVERVIEW) if word in re.findall(r"[\w-]+", text))
    for text in chain(opening, using):
        return text
    hint = suggestion(word, HELP_WORDS, f"the topics are {listed(TOPICS)}")
    raise InvalidError(f"there is no help on {quoted(topic)}", hint)
