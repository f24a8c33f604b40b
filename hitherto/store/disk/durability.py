"""Making sure of what is written: room for it, syncing it, and checksums."""

from __future__ import annotations

import errno
import math
import os
import shutil
import sys
from contextlib import suppress
from io import FileIO
from pathlib import Path
from zlib import crc32

CHECKSUM_SIZE = 4
SOUND = 0x2144DF1C
"""The CRC-32 of any bytes that end in their own."""
_RESERVE = 32 * 2**20  # for Kùzu's checkpoint, which copies megabytes of each table's key index


def with_checksum(data: bytes) -> bytes:
    """The bytes, followed by their CRC-32."""
    return data + crc32(data).to_bytes(CHECKSUM_SIZE, "little")


def write_all(file: FileIO, data: bytes) -> None:
    """Write bytes to a file that has no buffer, and so may take only some at a time."""
    unwritten = memoryview(data)
    while unwritten:
        unwritten = unwritten[file.write(unwritten) :]


def sync(path: Path) -> None:
    """Force a file, or a directory's entries, to disk."""
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        sync_open(descriptor)
    finally:
        os.close(descriptor)


def sync_open(descriptor: int) -> None:
    """Force an open file to disk. On macOS, `fsync` alone leaves it in the drive's cache."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # not every file system has it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def check_room(folder: Path, growth: int, file_size: int = 0) -> None:
    """Raise unless the disk, and the limit on a file's size, leave room for a file to grow.

    Kùzu can abort the whole process when a write fails, so it must never try in vain.
    """
    needed = growth + _RESERVE
    if shutil.disk_usage(folder).free < needed:
        raise OSError(errno.ENOSPC, f"{os.strerror(errno.ENOSPC)}: it needs {_size(needed)} free")
    if sys.platform != "win32":
        import resource

        if 0 <= resource.getrlimit(resource.RLIMIT_FSIZE)[0] < file_size + needed:
            cause = f"{os.strerror(errno.EFBIG)}: it needs a limit of {_size(file_size + needed)}"
            raise OSError(errno.EFBIG, cause)


def _size(size: int) -> str:
    return f"{math.ceil(size / 2**20):,} MB"
