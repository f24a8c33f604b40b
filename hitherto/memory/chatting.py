"""One turn of a chat: recall, respond, and remember both sides."""

from __future__ import annotations

import time

from hitherto.memory import telemetry
from hitherto.memory.context import MemoryContext
from hitherto.memory.recall.ranking import Ranking
from hitherto.memory.recall.recalling import recall
from hitherto.memory.remembering import remember
from hitherto.ontology.time.clauses import When
from hitherto.providers.llm import request_text
from hitherto.results.memory import DEFAULT_HITS, ChatTurn, Usage

_TOKENS = 1500
_INSTRUCTIONS = "You are a helpful assistant. Use what is recalled where it bears on the message."


def respond(
    memory: MemoryContext,
    text: str,
    speaker: str | None,
    conversation: str,
    earlier: list[dict[str, str]],
    id: str,
) -> ChatTurn:
    """Recall for a message, remember it, and, if there is a model, reply and remember that.

    Recall comes first, so that a message does not recall itself. `id` is that of the turn's trace.
    """
    ranking = Ranking(memory, When(), text, asked_by=speaker or None)
    found = recall(ranking, DEFAULT_HITS, _TOKENS, True, id, conversation)
    said = {"text": text, "speaker": speaker, "conversation": conversation, "id": f"{id}-said"}
    [remembered] = remember(memory, [said], trace_id=id)
    if memory.model is None:
        return ChatTurn(None, found, remembered)
    started, usage = time.perf_counter(), Usage()
    messages = [
        {"role": "system", "content": f"{_INSTRUCTIONS}\n\n{found.context}"},
        *earlier,
        {"role": "user", "content": text},
    ]
    reply = request_text(memory.model, "respond", messages, usage)
    figures = {"recalled": len(found.hits), "tokens": usage.tokens}
    telemetry.log("respond", started, conversation, id, **figures)
    replied = {"text": reply, "role": "assistant", "conversation": conversation}
    remember(memory, [replied], trace_id=id)
    return ChatTurn(reply, found, remembered)
