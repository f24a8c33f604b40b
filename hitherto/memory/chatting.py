"""One turn of the loop: recall, respond, and remember both sides."""

from __future__ import annotations

import time
from dataclasses import dataclass

from hitherto.extractors.accepting import Remembered
from hitherto.extractors.llm import Usage
from hitherto.memory import telemetry
from hitherto.memory.mind import Mind
from hitherto.memory.recall.hits import DEFAULT_HITS, Recalled
from hitherto.memory.recall.ranking import Ranking
from hitherto.memory.recall.recalling import recall
from hitherto.memory.remembering import remember
from hitherto.ontology.clauses import When

_TOKENS = 1500
_INSTRUCTIONS = "You are a helpful assistant. Use what is recalled where it bears on the message."


@dataclass
class Turn:
    reply: str | None
    """None with no model."""
    recalled: Recalled
    remembered: Remembered


def respond(
    mind: Mind,
    text: str,
    speaker: str | None,
    conversation: str,
    earlier: list[dict[str, str]],
    id: str,
) -> Turn:
    """It recalls first, so that a message does not recall itself. `id` is the turn's trace."""
    found = recall(Ranking(mind, When(), text), DEFAULT_HITS, _TOKENS, True, id, conversation)
    said = {"text": text, "speaker": speaker, "conversation": conversation, "id": f"{id}-said"}
    [remembered] = remember(mind, [said], trace_id=id)
    if mind.model is None:
        return Turn(None, found, remembered)
    started, usage = time.perf_counter(), Usage()
    messages = [
        {"role": "system", "content": f"{_INSTRUCTIONS}\n\n{found.context}"},
        *earlier,
        {"role": "user", "content": text},
    ]
    reply = mind.model._say("respond", messages, usage)
    telemetry.log(
        "respond", started, conversation, id, recalled=len(found.hits), tokens=usage.tokens
    )
    remember(
        mind, [{"text": reply, "role": "assistant", "conversation": conversation}], trace_id=id
    )
    return Turn(reply, found, remembered)
