"""Optional dependencies."""

from __future__ import annotations

import importlib
from typing import Any

from hitherto.errors import Error


def require(module: str, extra: str) -> Any:
    """Import a module that an extra provides, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        hint = f'in a clone of Hitherto, run: pip install ".[{extra}]"'
        raise Error(f"this needs the `{extra}` extra, since `{module}` is missing", hint) from None
