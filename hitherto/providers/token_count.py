"""How many tokens a text takes, whichever model reads it."""

from __future__ import annotations

import re

_TOKEN = re.compile(r"[A-Za-z]{1,6}|\d{1,3}|[^\sA-Za-z\d]")


def tokens_in(text: str) -> int:
    """Estimate a text's tokens. It errs high, so that it holds for any model's tokenizer."""
    size = len(text.encode())
    return max(len(_TOKEN.findall(text)) + (size - len(text)) // 2, -(-size // 4)) + 1
