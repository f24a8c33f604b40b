"""A stand-in for a model, for tests."""

from __future__ import annotations

import json
import threading
from collections import deque
from collections.abc import Iterable

from hitherto.errors import ModelError
from hitherto.providers.llm import LLM, ChatRequest
from hitherto.results.memory import Usage


class ScriptedLLM(LLM):
    """A stand-in for a model in tests, which gives prepared replies and keeps its `requests`.

    A reply is text, data to send as JSON, an exception to fail with, or a function from the request
    to one of those. Replies given by position answer in turn. A keyword names a task, such as
    `extract=`, and gives a list of replies for it, or one that answers every time.
    """

    def __init__(self, *replies: object, **by_task: object) -> None:
        super().__init__("scripted", concurrency=1)
        self.requests: list[ChatRequest] = []
        self._lock = threading.Lock()
        self._replies = deque(replies)
        self._by_task = {
            task: deque(r) if isinstance(r, list) else r for task, r in by_task.items()
        }

    def _prepare(self) -> None:
        """It has no client."""

    def _send(self, request: ChatRequest, usage: Usage) -> str:
        with self._lock:
            self.requests.append(request)
            reply = self._by_task.get(request.task, self._replies)
            if isinstance(reply, deque):
                if not reply:
                    raise ModelError(f"the script has no reply left for `{request.task}`")
                reply = reply.popleft()
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Exception):
            raise ModelError(f"the call to the model failed: {reply}")
        text = reply if isinstance(reply, str) else json.dumps(reply)
        usage.add(Usage(0, _tokens(m["content"] for m in request.messages), _tokens([text])))
        return text


def _tokens(texts: Iterable[str]) -> int:
    return sum(map(len, texts)) // 4
