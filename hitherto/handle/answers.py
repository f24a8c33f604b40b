"""The calls that answer questions, and learn from feedback on the answers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal

from hitherto.handle.base import Handle, Time
from hitherto.handle.connection import served
from hitherto.ontology.claims.records import Phase
from hitherto.progress import Progress
from hitherto.results.memory import Answer, Learned


class AnswerCalls(Handle):
    @served
    def ask(
        self,
        /,
        question: str,
        *,
        mode: Literal["auto", "fast", "loop"] = "auto",
        max_steps: int = 6,
        max_tokens: int = 40_000,
        tools: Sequence[Callable[[str], object]] = (),
        trace_id: str | None = None,
        **clauses: Any,
    ) -> Answer:
        """Answer with citations, under time clauses such as `as_of`.

        With no model, it gives the evidence. `tools` are functions from text, which the model knows
        by their names and docstrings.
        """
        from hitherto.memory.answering.asking import Budget, ask

        when, budget = self._connection.when(**clauses), Budget(max_steps, max_tokens)
        return ask(self._connection.memory, question, when, mode, budget, tools, trace_id)

    @served
    def feedback(
        self, trace_id: str, correct: bool, comment: str = "", *, learn: bool = False
    ) -> Learned | None:
        """Say whether an answer was right. With `learn`, a model draws lessons from that now."""
        from hitherto.memory.learning import feedback

        feedback.give_feedback(self._connection.memory, trace_id, correct, comment)
        return feedback.learn(self._connection.memory, trace_id, None) if learn else None

    @served
    def learn(self, *, progress: Progress | None = None) -> Learned:
        """Draw lessons from all the feedback that has not been learned from."""
        from hitherto.memory.learning.feedback import learn

        return learn(self._connection.memory, None, progress)

    @served
    def teach(
        self,
        text: str,
        topic: str = "general",
        phase: Phase | None = None,
        *,
        id: str | None = None,
    ) -> str:
        """Add a lesson to a playbook, or reword the one with this id. Returns its id."""
        from hitherto.memory.learning.playbooks import Editor

        with self._connection.access.writing() as writer:
            editor = Editor(writer)
            if id is None:
                return editor.add(editor.topic(topic), phase or "answer", text)
            editor.reword(id, text, phase)
            return id

    @served
    def drop_lesson(self, id: str) -> None:
        """Take a lesson out of its playbook. `known-at` still shows it."""
        from hitherto.memory.learning.playbooks import Editor

        self._connection.access.write(lambda writer: Editor(writer).drop(id))

    @served
    def roll_back_playbook(self, to: Time, topic: str | None = None) -> int:
        """Make one playbook, or all, as it was at a time. Returns how many lessons changed."""
        from hitherto.memory.learning.playbooks import Editor

        return self._connection.access.write(lambda writer: Editor(writer).roll_back(to, topic))

    @served
    def skill(self, topic: str | None = None, *, known_at: Time = None) -> str:
        """One playbook, or all, as the text of an agent's `SKILL.md`."""
        from hitherto.memory.learning.playbooks import skill_file

        with self._connection.access.viewing(self._connection.clauses(known_at=known_at)) as view:
            return skill_file(view, topic)

    @served
    def prune_traces(self, before: Time, *, dry_run: bool = False) -> int:
        """Erase older traces, but for those whose feedback has yet to be learned from."""
        from hitherto.memory.traces import prune_traces

        return prune_traces(self._connection.memory, before, dry_run)
