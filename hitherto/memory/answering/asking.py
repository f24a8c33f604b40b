"""`ask`: one retrieval for an easy question, and a loop within budgets for a hard one."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from hitherto.dsl.spelling import in_current_names
from hitherto.errors import Error, InvalidError, ModelError, quoted
from hitherto.instruments import measured
from hitherto.memory import telemetry
from hitherto.memory.answering import prompts
from hitherto.memory.answering.evidence import Evidence, marks_in, renumbered
from hitherto.memory.answering.toolbox import SearchScope, Tool, Toolbox
from hitherto.memory.context import MemoryContext
from hitherto.memory.learning import playbooks
from hitherto.memory.recall.filters import ItemFilter
from hitherto.memory.recall.ranking import LONGEST_QUESTION
from hitherto.memory.tags import canonical_tag
from hitherto.memory.traces import keep_trace
from hitherto.ontology.claims.content import checked_count
from hitherto.ontology.claims.records import GENERAL, Lesson, Trace, TraceStep
from hitherto.ontology.names import checked_name, checked_text
from hitherto.ontology.schema.declarations import declaration_text
from hitherto.ontology.time.clauses import When
from hitherto.ontology.time.period import instant_period
from hitherto.providers.llm import LLM, request_json
from hitherto.providers.token_count import tokens_in
from hitherto.results.memory import Answer, Usage

R = TypeVar("R", bound=prompts.Reply)
Mode = Literal["auto", "fast", "loop"]

_FIRST_HITS = 8
_CALLS = 3
_KEPT = 24
_UNKNOWN = "The store does not know."


class Budget(NamedTuple):
    """The most that one question may use: rounds of the loop, and tokens of the model."""

    steps: int
    tokens: int


class _OutOfTokens(Exception):
    """The next call to the model would go over the budget."""


@measured("ask")
def ask(
    memory: MemoryContext,
    question: str,
    when: When,
    mode: Mode,
    budget: Budget,
    tools: Sequence[Tool],
    trace_id: str | None,
    within: ItemFilter,
    asked_by: str | None,
) -> Answer:
    """Answer a question with citations, and keep a trace of how, unless the handle is read-only.

    If there is no model, or it fails or runs out of tokens, the answer's text is the evidence.
    """
    started = time.perf_counter()
    if mode not in ("auto", "fast", "loop"):
        raise InvalidError(f"there is no mode {quoted(mode)}", "use auto, fast or loop")
    budget = Budget(
        checked_count(budget.steps, "`max_steps`", 1),
        checked_count(budget.tokens, "`max_tokens`", 1),
    )
    id = checked_name(trace_id or telemetry.new_trace_id(), "a trace's id")
    keeps = not memory.access.rights.read_only
    with memory.view() as view:
        seen_at, epochs = view.snapshot.settled, view.snapshot.epochs()
    question = checked_text(question, "the question", LONGEST_QUESTION)
    asked_by = None if asked_by is None else checked_name(asked_by, "`asked_by`")
    run = _Run(SearchScope(memory, when, within, asked_by), question, budget, tools)
    answer = run.answer(mode)
    if keeps:
        keep_trace(memory, run.trace(id, answer, seen_at), epochs)
        answer.trace_id = id
    usage = answer.usage
    figures = {"recalled": len(answer.citations), "calls": usage.calls, "tokens": usage.tokens}
    telemetry.log("respond", started, None, id, **figures)
    return answer


class _Run:
    """The state of answering one question: its evidence, its steps and what it has spent."""

    def __init__(
        self, scope: SearchScope, question: str, budget: Budget, tools: Sequence[Tool]
    ) -> None:
        memory, when, within, self._asked_by = scope
        self._memory, self._question, self._when, self._budget = memory, question, when, budget
        self._evidence = Evidence(within)
        self._toolbox = Toolbox(scope, self._evidence, tools)
        self._topic = GENERAL
        self._lessons: list[Lesson] = []
        self._used: dict[str, None] = {}
        self._steps: list[TraceStep] = []
        self._usage = Usage()
        self._estimated = 0
        self._kept: dict[int, None] = {}
        self._tried: dict[str, str] = {}
        self._learned: list[str] = []
        self._cited: list[int] = []
        with memory.view(when) as view:
            self._topics = playbooks.topics(view)
            self._today = str(instant_period(view.present))[:10]
            self._schema = [
                declaration_text(in_current_names(view.ontology, declared))
                for declared in view.ontology.declarations()
                if declared.kind != "entity"
            ]

    def answer(self, mode: Mode) -> Answer:
        """Answer with the model, or fall back on listing the evidence."""
        failure = None
        try:
            model = self._memory.model
            text = self._with_model(mode) if model else self._evidence_only("No model is set")
        except ModelError as error:
            failure = str(error)
            self._steps.append(TraceStep("answer", problem=failure))
            text = self._evidence_only("The model failed")
        except _OutOfTokens:
            problem = f"stopped by the budget of {self._budget.tokens:,} tokens"
            self._steps.append(TraceStep("answer", problem=problem))
            text = self._evidence_only("The budget of tokens ran out")
        citations = [self._evidence.hits[number] for number in self._cited]
        answered = bool(citations) and self._steps[-1].action != "evidence"
        stops = (step.problem for step in self._steps if step.problem.startswith("stopped"))
        notices = [*self._toolbox.notices, *stops]
        return Answer(text, citations, None, answered, self._topic, failure, notices, self._usage)

    def trace(self, id: str, answer: Answer, seen_at: int) -> Trace:
        """The trace of this run, once it has given its answer."""
        shown, cited = self._evidence.shown(), self._evidence.ids(self._cited)
        return Trace(
            id,
            self._question,
            answer.text,
            self._topic,
            clauses=str(self._when),
            steps=tuple(self._steps),
            shown=shown,
            cited=cited,
            lessons=tuple(self._used),
            seen_at=seen_at,
            calls=self._usage.calls,
            tokens=self._usage.tokens,
        )

    def _evidence_only(self, cause: str) -> str:
        """The best evidence as a numbered list, under the cause of there being no answer."""
        self._cited = list(self._kept or self._retrieve())[:_FIRST_HITS]
        self._steps.append(TraceStep("answer", "evidence", cause))
        if not self._cited:
            return f"{cause}, and no evidence was found."
        lines = (f"[{number}] {line}" for number, line in self._cited_lines().items())
        return "\n".join([f"{cause}, so this is the evidence and not an answer:", *lines])

    def _retrieve(self) -> list[int]:
        """Search once for the question itself, and return the numbers of the evidence found."""
        found = self._toolbox.search(self._question, k=_FIRST_HITS)
        self._record_call(f"recall: {self._question}", found)
        return found

    def _with_model(self, mode: Mode) -> str:
        """Classify the question, and answer it from one search or by the loop.

        In `auto` mode, an easy question goes on to the loop if its first answer cites nothing.
        """
        kind = self._call(prompts.Classification, topics=self._topics)
        self._topic = canonical_tag(kind.topic, self._topics) or GENERAL
        self._steps.append(TraceStep("classify", self._topic, "hard" if kind.hard else "easy"))
        with self._memory.view(self._when) as view:
            self._lessons = playbooks.lessons_for(view, self._topic)
        if mode == "fast" or (mode == "auto" and not kind.hard):
            self._kept = dict.fromkeys(self._retrieve())
            text, _ = self._draft("")
            if self._cited or mode == "fast":
                return text
        return self._loop()

    def _loop(self) -> str:
        """Research, draft and judge, until an answer is accepted or the store is found not to know.

        When the budget runs out, an answer that was not accepted is not given.
        """
        objection, researching = "", True
        for left in reversed(range(self._budget.steps)):
            last = not left or self._spent() > self._budget.tokens * 0.7
            if researching and not self._research(objection) and not last:
                continue
            text, objection = self._draft(objection)
            if self._cited:
                verdict = self._call(prompts.Verdict, answer=text, evidence=self._cited_lines())
                self._steps.append(TraceStep("judge", verdict.verdict, verdict.reason))
                if verdict.verdict == "accept":
                    return text
                objection = verdict.reason or "it was not accepted"
                researching = verdict.verdict == "research"
            elif objection:
                researching = False
            elif not last:
                return text
            if last:
                break
        self._cited = []
        problem = "stopped by the budget, with no answer that the evidence supports"
        self._steps.append(TraceStep("answer", "unknown", problem=problem))
        return _UNKNOWN

    def _research(self, objection: str) -> bool:
        """Run one round of tools, and keep what the model picks. Returns whether to answer now."""
        known = {"evidence": self._evidence.lines(self._kept), "learned": self._learned}
        plan = self._call(
            prompts.Strategy,
            tools=self._toolbox.descriptions,
            schema=self._schema,
            known=known,
            tried=self._tried,
            objection=objection,
        )
        rejected = tuple(plan.rejected[:10])
        self._steps.append(TraceStep("strategy", plan.strategy, plan.reason, rejected))
        found = [n for call in plan.calls[:_CALLS] for n in self._use(call) if n not in self._kept]
        if not found:
            return not plan.calls
        judged = self._call(prompts.Evaluation, known=known, found=self._evidence.lines(found))
        kept = [number for number in judged.keep if number in found or number in self._kept]
        self._kept = dict.fromkeys([*self._kept, *kept][-_KEPT:])
        if judged.learned:
            self._learned.append(judged.learned[:500])
        action = "enough" if judged.enough else "not enough"
        ids, problem = self._evidence.ids(kept), _unseen(judged.keep, kept)
        step = TraceStep("evaluation", action, judged.learned, found=ids, problem=problem)
        self._steps.append(step)
        return judged.enough

    def _use(self, call: prompts.ToolCall) -> list[int]:
        """Make a tool call and return what it found. An error is kept for the model to read."""
        action, found, problem = f"{call.tool}: {call.input}"[:2000], [], ""
        try:
            if action in self._tried:
                raise InvalidError("this call was made before")
            found = self._toolbox.use(call.tool, call.input)
        except Error as error:
            problem = str(error)
        self._record_call(action, found, problem)
        return found

    def _record_call(self, action: str, found: list[int], problem: str = "") -> None:
        """Note a tool call both in the trace and among what the model is told it has tried."""
        self._tried[action] = problem or f"found {len(found)}"
        ids = self._evidence.ids(found)
        self._steps.append(TraceStep("tools", action, found=ids, problem=problem))

    def _draft(self, objection: str) -> tuple[str, str]:
        """Draft an answer, and return its text with the objection to it, if there is one.

        Citations of what was never shown are dropped, and an answer with none left does not stand.
        """
        self._cited = []
        if not self._kept:
            self._steps.append(TraceStep("answer", "unknown", "there is no evidence"))
            return _UNKNOWN, ""
        evidence = self._evidence.lines(self._kept)
        draft = self._call(prompts.DraftAnswer, evidence=evidence, objection=objection)
        if not draft.known:
            self._steps.append(TraceStep("answer", "unknown"))
            return _UNKNOWN, ""
        named = list(dict.fromkeys([*marks_in(draft.answer), *draft.citations]))
        self._cited = [number for number in named if number in self._kept]
        problem = _unseen(named, self._cited) if named else "it cites nothing"
        ids = self._evidence.ids(self._cited)
        self._steps.append(TraceStep("answer", draft.answer, found=ids, problem=problem))
        return (renumbered(draft.answer, self._cited), "") if self._cited else (_UNKNOWN, problem)

    def _cited_lines(self) -> dict[int, str]:
        """The lines of the cited evidence, numbered from 1 as in the answer."""
        return dict(enumerate(self._evidence.lines(self._cited).values(), 1))

    def _call(self, reply: type[R], **data: Any) -> R:
        """Ask the model for one phase's reply, with its lessons. Raises if over the budget."""
        model = self._memory.model
        assert isinstance(model, LLM)
        lessons = playbooks.guidance(self._lessons, reply.phases, self._question)
        common = {"question": self._question, "today": self._today, "time clauses": str(self._when)}
        data['"I" in the question'] = self._asked_by
        given = {name: value for name, value in (common | data).items() if value}
        given["guidance"] = [lesson.text for lesson in lessons]
        instructions = prompts.PREAMBLE + reply.instructions
        size = tokens_in(instructions + json.dumps(given, ensure_ascii=False))
        if self._spent() + size > self._budget.tokens:
            raise _OutOfTokens
        self._estimated += size
        self._used |= dict.fromkeys(lesson.id for lesson in lessons)
        return request_json(model, reply.task, instructions, given, reply, self._usage)

    def _spent(self) -> int:
        """The tokens used so far: as the endpoint reports them, or else as estimated."""
        return self._usage.tokens or self._estimated


def _unseen(named: Sequence[int], seen: Sequence[int]) -> str:
    """A complaint about the numbers that the model named but was not shown; or else ""."""
    unseen = ", ".join(str(number) for number in named[:100] if number not in seen)
    return f"dropped what was never shown: {unseen}" if unseen else ""
