"""The memories that Mem0's `get_all` returns."""

from __future__ import annotations

from typing import Any

from hitherto.extractors.texts.chats.accounts import Accounts
from hitherto.extractors.texts.memories.exported import Memories, time_in, words_in
from hitherto.ontology.claims.records import MEMORY
from hitherto.ontology.names import checked_name, checked_text

_DEFAULT_TOP_K = 20


def fits(record: dict[str, Any]) -> bool:
    """Whether an object is one of Mem0's memories."""
    return "id" in record and isinstance(record.get("memory"), str)


def read(found: Memories, record: dict[str, Any], accounts: Accounts) -> None:
    """Add a memory as a message that its user said. With no user, it is not to be extracted."""
    record = {"_".join(words_in(key)): value for key, value in record.items()}  # as `userId`
    id, user, actor, run = (_id_in(record, k) for k in ("id", "user_id", "actor_id", "run_id"))
    role = "assistant" if record.get("role") == "assistant" else MEMORY
    created, updated = time_in(record, "created_at"), time_in(record, "updated_at")
    fields = {
        "text": checked_text(record["memory"], "its `memory`"),
        "at": updated or created,
        "conversation": run,
        "role": role,
        "extract": False,
        "metadata": found.metadata_from(record, ("id", "memory"), "metadata"),
    }
    account = None
    if role != MEMORY:
        fields["speaker"] = actor
    elif actor or user:
        account = f"mem0:{user or 'user'}/{actor}" if actor else f"mem0:user/{user}"
        fields |= {"speaker": accounts.name(account, actor or user, found.notices), "extract": True}
    else:
        found.notice("nothing is extracted from a memory with no `user_id`, as it may be anyone's")
    if record.get("expiration_date"):
        found.notice("`expiration_date` is kept as metadata, and nothing expires by it")
    found.add_with_id(checked_name(id or "", "its `id`"), fields, account, bool(updated))
    found.owners.update([("user", user)] if user else [])


def check_page(found: Memories, page: dict[str, Any]) -> None:
    """Give a notice if an object is a reply of `get_all` that may lack some of the memories."""
    if not isinstance(results := page.get("results"), list):
        return
    if page.get("next"):
        found.notice("it has a page that others follow; see that those are ingested too")
    elif len(results) == _DEFAULT_TOP_K and "count" not in page:
        found.notice(
            f"it has just {_DEFAULT_TOP_K} memories, which is where `get_all` stops by default; "
            "if there are more, export with a larger `top_k`"
        )


def _id_in(record: dict[str, Any], key: str) -> str | None:
    """The id under a key, as text even if it is a whole number; or None if there is none."""
    if (value := record.get(key)) in (None, ""):
        return None
    return checked_name(str(value) if isinstance(value, int) else value, f"its `{key}`")
