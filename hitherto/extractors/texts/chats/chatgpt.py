"""A conversation of ChatGPT's export: a tree of messages, of which one branch was last shown."""

from __future__ import annotations

import re
from typing import Any

from hitherto.errors import FileError, quoted
from hitherto.extractors.texts.chats.json_values import expect, text_of
from hitherto.extractors.texts.chats.message_lists import role_of, skip_other_parts
from hitherto.extractors.texts.parts import Chat, SkipReason, from_epoch

_UNSPOKEN = {
    **dict.fromkeys(("thoughts", "reasoning_recap"), SkipReason.REASONING),
    **dict.fromkeys(("user_editable_context", "model_editable_context"), SkipReason.HIDDEN),
    **dict.fromkeys(("code", "execution_output"), SkipReason.TOOL),
}
# Marks are in private-use characters. Those of entities and links hold words of the sentence.
_WORDED_MARK = re.compile(
    r'\ue200(?:\w{0,20}entity\ue202\["[^"\ue200]*", ?"([^"\ue200]*+)"'
    r"|(?:\w{0,20}entity|url)\ue202([^\ue200-\ue202]*+))[^\ue200\ue201]*\ue201"
)
_CITATION = re.compile(
    r" ?(?:\ue200[^\ue200\ue201]*\ue201|\u3010[\d:]+\u2020[^\u3010\u3011]*\u3011)"
)
_STRAY_MARK = re.compile(r"[\ue200-\ue206]")


def fits(conversation: dict[str, Any]) -> bool:
    """Whether a conversation is in the form of ChatGPT's export."""
    return "mapping" in conversation


def read(chat: Chat, name: str, place: str, conversation: dict[str, Any]) -> None:
    """Add to the chat the messages of the branch that was last shown. Others are only counted."""
    nodes, branch = expect(dict, conversation["mapping"], "its `mapping`"), {}
    id = conversation.get("current_node") or next(reversed(nodes), None)
    while id and id not in branch:
        if id not in nodes:
            raise FileError(f"it refers to the message {quoted(id)}, which is not there")
        branch[id], id = nodes[id].get("message"), nodes[id].get("parent")
    others = (node for id, node in nodes.items() if id not in branch and isinstance(node, dict))
    chat.skip(SkipReason.BRANCH, sum(bool(node.get("message")) for node in others))
    name = conversation.get("conversation_id") or conversation.get("id") or name
    at = conversation.get("create_time")
    for number, message in enumerate(filter(None, reversed(branch.values())), 1):
        with chat.part(f"{place}, message {number}"):
            at = expect(dict, message).get("create_time") or at
            if role := role_of(chat, message["author"]["role"]):
                _add(chat, message, {"at": from_epoch(at), "conversation": name, "role": role})


def _add(chat: Chat, message: dict[str, Any], fields: dict[str, Any]) -> None:
    """Add a message without its citation marks; or count it, if it is hidden or is not speech."""
    content = expect(dict, message["content"], "its `content`")
    metadata = message.get("metadata") or {}
    if metadata.get("is_visually_hidden_from_conversation"):
        chat.skip(SkipReason.HIDDEN)
    elif message.get("recipient") not in (None, "all"):
        chat.skip(SkipReason.TOOL)
    elif not content.get("parts") and content.get("content_type") in _UNSPOKEN:
        chat.skip(_UNSPOKEN[content["content_type"]])
    else:
        others = skip_other_parts(chat, content.get("parts"))
        chat.skip(SkipReason.MEDIA, max(0, len(metadata.get("attachments") or ()) - others))
        marked = text_of(content.get("parts"))
        text, citations = _CITATION.subn("", _WORDED_MARK.sub(r"\1\2", marked))
        chat.skip(SkipReason.CITATION, citations)
        if text.strip() or not others:
            chat.add(fields | {"text": _STRAY_MARK.sub("", text)}, formerly=[{"text": marked}])
