"""What Kùzu needs of the system: memory, address space, and a name for its file."""

from __future__ import annotations

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path

from hitherto.errors import InvalidError, quoted

_SETTING = "HITHERTO_KUZU_MEMORY"
_MEGABYTE = 2**20
_POOL = 1024 * _MEGABYTE
_LEAST_POOL = 128 * _MEGABYTE
SCANNING_POOL = 192 * _MEGABYTE
"""Enough for reading a graph a range of keys at a time. Kùzu would fill a larger one."""


def buffer_pool(in_memory: bool, size: int = 0) -> int:
    """The most memory that Kùzu may use for pages. It reserves that much address space.

    It is `HITHERTO_KUZU_MEMORY` megabytes, or else what a limit on address space allows of a
    gigabyte, or of a tenth of a file that may reach a larger `size`.
    """
    if setting := os.environ.get(_SETTING, "").strip():
        if not setting.isdecimal() or int(setting) * _MEGABYTE < _LEAST_POOL:
            hint = f"give a number of megabytes, from {_LEAST_POOL // _MEGABYTE}"
            raise InvalidError(f"{_SETTING} is {quoted(setting)}", hint)
        return int(setting) * _MEGABYTE
    pool = max(_POOL * (16 if in_memory else 1), size // 10)  # in memory, it holds the data itself
    if sys.platform != "win32":
        import resource

        if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) > 0:
            return min(pool, max(_LEAST_POOL, limit // 8))
    return pool


def address_space(size: int) -> int:
    """The address space to reserve for a file that may reach a size. Kùzu wants a power of two."""
    return 1 << (2 * size + 128 * _MEGABYTE).bit_length()


def file_name(path: Path) -> str | bytes:
    """A file's name for Kùzu. On Windows that is in the code page, if need be by a short name."""
    if sys.platform == "win32":
        short = ctypes.create_unicode_buffer(32768)
        ctypes.windll.kernel32.GetShortPathNameW(str(path.parent), short, len(short))
        for name in (path, Path(short.value or path.parent, path.name)):
            with suppress(UnicodeEncodeError):
                return str(name).encode("mbcs")
        raise RuntimeError(
            "Windows' code page lacks some characters of its path, so choose another"
        )
    return os.fsencode(path)


def explained(error: RuntimeError) -> RuntimeError:
    """Kùzu's failure to open, with the setting to change if it could not reserve its memory."""
    if "mmap" not in str(error).lower():
        return error
    advice = f"allow 1 GB or more with `ulimit -v`, or lower {_SETTING}"
    return RuntimeError(f"Kùzu could not reserve its memory, so {advice} ({error})")


def return_freed_memory() -> None:
    """Have glibc give back what Kùzu and Arrow have freed. It would keep some 60 MB each time."""
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
