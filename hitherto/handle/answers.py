"""The calls that answer questions, and learn from feedback on the answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from hitherto.handle.base import Handle, Time
from hitherto.handle.connection import served
from hitherto.ontology.claims.records import Phase
from hitherto.progress import Progress
from hitherto.results.memory import Answer, Learned


class AnswerCalls(Handle):
    """The calls of `Database` that answer questions, take feedback and keep playbooks."""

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
        where: Mapping[str, Any] | None = None,
        conversation: str | None = None,
        asked_by: str | None = None,
        **clauses: Any,
    ) -> Answer:
        """Answer a question from the store, and return the answer with its citations.

        With no model, or one that fails, the answer's text is the evidence. Unless the handle is
        read-only, a trace of the answer is kept.

        Args:
            mode: `fast` makes one retrieval, and `loop` researches in rounds. `auto` starts with
                one retrieval if the model finds the question easy, and otherwise loops.
            max_steps: the most rounds of the loop.
            max_tokens: the budget of tokens for all the calls to the model.
            tools: your own functions from text, which the model knows by name and docstring.
            trace_id: the id to keep the trace under. By default, a new one.
            where, conversation, asked_by: as for `recall`.
            clauses: time clauses, such as `as_of` and `known_at`, as for `recall`.
        """
        from hitherto.memory.answering.asking import Budget, ask
        from hitherto.memory.recall.filters import ItemFilter

        when, budget = self._connection.when(**clauses), Budget(max_steps, max_tokens)
        memory, within = self._connection.memory, ItemFilter.of(where, conversation)
        return ask(memory, question, when, mode, budget, tools, trace_id, within, asked_by)

    @served
    def feedback(
        self, trace_id: str, correct: bool, comment: str = "", *, learn: bool = False
    ) -> Learned | None:
        """Record whether an answer was right. Returns what was learned, or None without `learn`.

        Args:
            trace_id: the `trace_id` of the `Answer`.
            comment: what was right or wrong about it.
            learn: have a model draw lessons from it now.
        """
        from hitherto.memory.learning import feedback

        feedback.give_feedback(self._connection.memory, trace_id, correct, comment)
        return feedback.learn(self._connection.memory, trace_id, None) if learn else None

    @served
    def learn(self, *, progress: Progress | None = None) -> Learned:
        """Draw lessons from all feedback not yet learned from, and return the edits that this made.

        It needs a model.

        Args:
            progress: a function that is called with how much is done, and the total.
        """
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
        """Add a lesson to a playbook, which guides `ask`, and return the lesson's id.

        A lesson that repeats another is not added, and the other's id is returned.

        Args:
            topic: the class of question whose playbook it joins. Those of `general` go to every
                question.
            phase: the step of answering that is given the lesson: `strategy`, `tools`,
                `evaluation`, `answer` or `judge`. For a new lesson, `answer` by default.
            id: reword the lesson with this id, and add none.
        """
        from hitherto.memory.learning.playbooks import PlaybookEditor

        with self._connection.access.writing() as writer:
            editor = PlaybookEditor(writer)
            if id is None:
                return editor.add(editor.topic(topic), phase or "answer", text)
            editor.reword(id, text, phase)
            return id

    @served
    def drop_lesson(self, id: str) -> None:
        """Take a lesson out of its playbook. `known-at` still shows it."""
        from hitherto.memory.learning.playbooks import PlaybookEditor

        self._connection.access.write(lambda writer: PlaybookEditor(writer).drop(id))

    @served
    def roll_back_playbook(self, to: Time, topic: str | None = None) -> int:
        """Make one playbook, or all, as it was at a time. Returns how many lessons changed.

        Args:
            to: the time to go back to.
            topic: the topic of the one playbook. By default, all are rolled back.
        """
        from hitherto.memory.learning.playbooks import PlaybookEditor

        return self._connection.access.write(
            lambda writer: PlaybookEditor(writer).roll_back(to, topic)
        )

    @served
    def skill(self, topic: str | None = None, *, known_at: Time = None) -> str:
        """Return one topic's playbook, or all of them, as the text of an agent's `SKILL.md`.

        Args:
            known_at: give the lessons as they were at this time.
        """
        from hitherto.memory.learning.playbooks import skill_file

        with self._connection.access.viewing(self._connection.clauses(known_at=known_at)) as view:
            return skill_file(view, topic)

    @served
    def prune_traces(self, before: Time, *, dry_run: bool = False, deferred: bool = False) -> int:
        """Erase for good the traces older than `before`, with their feedback. Returns how many.

        A trace whose feedback has yet to be learned from is kept, and so are all lessons.

        Args:
            dry_run: only count them.
            deferred: leave their bytes in the files until `compact`.
        """
        from hitherto.memory.traces import prune_traces

        return prune_traces(self._connection.memory, before, dry_run, deferred)
