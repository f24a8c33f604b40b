"""A store on disk: a directory with a manifest, a lock, and one current generation of files."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Annotated

import msgspec
import portalocker
from msgspec.structs import astuple

from hitherto.errors import InvalidError, StoreError, StoreLockedError
from hitherto.interrupts import uninterrupted
from hitherto.ontology.time.instants import find_zone
from hitherto.store.disk.durability import sync
from hitherto.store.file_names import (
    LOCK,
    MANIFEST,
    NEW_MANIFEST,
    generation_folder,
    generations_in,
)
from hitherto.store.kuzu.migrations import current_format
from hitherto.store.port import SHARING, Settings

STAGED_FILES = "staging-*"
"""What the directory has while a large transaction is open."""

_PUT_BACK = "nothing has been touched, so put that right, or restore a backup"
_READERS_WAIT = 90
_Positive = Annotated[int, msgspec.Meta(gt=0)]


class _FormatOnly(msgspec.Struct):
    format: _Positive


class _Manifest(_FormatOnly):
    """What `hitherto.json` holds: the format, the current generation and the settings."""

    generation: _Positive
    timezone: str
    strict: bool


class Directory:
    """A store's directory, locked from opening to closing: shared to read, exclusive to write."""

    def __init__(self, path: Path, read_only: bool) -> None:
        """Lock the directory and read `manifest`, which is None where a store is to be made."""
        self.path = path
        self._lock: IO[bytes] | None = None
        # Read before the lock is made too, so that what is not ours is left untouched.
        if self._read_manifest() is None:
            if read_only and not (path.is_dir() and generations_in(self.path)):
                raise StoreError(f"there is no store at {path}")
            path.mkdir(parents=True, exist_ok=True)
        self._take_lock(read_only)
        try:
            self.manifest = self._read_manifest()
            self._check_generations()
            if read_only and self.manifest is None:
                raise StoreError(f"there is no store at {path}")
        except BaseException:
            self.unlock()
            raise

    def unlock(self) -> None:
        """Release the lock, if it is held, even if a forked child still has its file open."""
        if self._lock:
            portalocker.unlock(self._lock)
        self.forget_lock()

    def forget_lock(self) -> None:
        """Close the lock's file. In a forked child, that leaves the lock with the parent."""
        if self._lock:
            self._lock.close()
            self._lock = None

    @property
    def current(self) -> Path:
        """The folder of the current generation."""
        return generation_folder(self.path, self._number)

    @property
    def has_unfinished(self) -> bool:
        """Whether a crash has left the next generation unfinished."""
        return (self.path / NEW_MANIFEST).exists()

    @contextmanager
    def building(self, settings: Settings) -> Iterator[Path]:
        """Gives the next generation's folder to fill. Unless `switch` is called, it is deleted.

        `hitherto.json.new` is written first, so a crash leaves a folder known to be unfinished.
        """
        self._discard_unfinished()
        self._next = _Manifest(current_format(), self._number + 1, *astuple(settings))
        try:
            text = msgspec.json.format(msgspec.json.encode(self._next)) + b"\n"
            (self.path / NEW_MANIFEST).write_bytes(text)
            for path in (self.path / NEW_MANIFEST, self.path):
                sync(path)
            (folder := generation_folder(self.path, self._number + 1)).mkdir()
            yield folder
        finally:
            with uninterrupted():
                self._discard_unfinished()

    def switch(self) -> None:
        """Make the generation that is being built the current one."""
        folder = generation_folder(self.path, self._next.generation)
        for path in (*folder.iterdir(), folder):
            sync(path)
        with uninterrupted():
            (self.path / NEW_MANIFEST).replace(self.path / MANIFEST)
            self.manifest = self._next
            sync(self.path)

    def delete_staged(self) -> None:
        """Delete what transactions that never ended had staged. None may be open."""
        for file in self.path.glob(STAGED_FILES):
            file.unlink(missing_ok=True)

    def sweep(self) -> None:
        """Delete every generation but the current one, which must be known to be whole."""
        self._discard_unfinished()
        for number in generations_in(self.path) - {self._number}:
            _remove(generation_folder(self.path, number))

    @property
    def _number(self) -> int:
        return self.manifest.generation if self.manifest else 0

    def _discard_unfinished(self) -> None:
        if self.has_unfinished:
            _remove(generation_folder(self.path, self._number + 1))
            (self.path / NEW_MANIFEST).unlink()

    def _take_lock(self, read_only: bool) -> None:
        """Take the lock, or raise at once if another process is in the way."""
        file = self.path / LOCK
        handle = file.open("rb" if read_only and file.exists() else "ab")
        mode = portalocker.LOCK_SH if read_only else portalocker.LOCK_EX
        try:
            portalocker.lock(handle, mode | portalocker.LOCK_NB)
        except portalocker.LockException:
            handle.close()
            message = f"the store at {self.path} is open in another process"
            raise StoreLockedError(message, f"close it there first. {SHARING}") from None
        self._lock = handle

    def _check_generations(self) -> None:
        """Refuse a manifest that does not name the newest generation that was finished."""
        numbers = generations_in(self.path) - {self._unfinished()}
        if (newest := max(numbers, default=0)) == self._number:
            return
        if self.manifest is None:
            raise self._manifest_lost("is missing")
        if newest < self._number:
            raise StoreError(f"the store at {self.path} has lost {self.current}", _PUT_BACK)
        raise StoreError(
            f"{self.path / MANIFEST} names generation {self._number}, but there is a later one",
            f"if it is an old copy, set its generation to {newest}, and its format to that of "
            f"the release that last wrote the store (this one writes {current_format()})",
        )

    def _unfinished(self) -> int | None:
        """The number of the generation that a crash left unfinished, if it left one."""
        with suppress(OSError, msgspec.DecodeError, UnicodeError):
            new = msgspec.json.decode((self.path / NEW_MANIFEST).read_bytes(), type=_Manifest)
            return new.generation if new.generation == self._number + 1 else None
        return None

    def _read_manifest(self) -> _Manifest | None:
        """The manifest, or None where a store may be made. Any other path is refused."""
        if not self.path.exists():
            return None
        if not self.path.is_dir():
            raise StoreError(f"{self.path} is a file, and a store is a directory")
        file = self.path / MANIFEST
        if not file.exists():
            self._check_vacant()
            return None
        try:
            data = file.read_bytes()
            format, ours = msgspec.json.decode(data, type=_FormatOnly).format, current_format()
            if format > ours:
                message = f"the store at {self.path} has format {format}, newer than {ours}"
                raise StoreError(message, "upgrade Hitherto to open it")
            manifest = msgspec.json.decode(data, type=_Manifest)
            find_zone(manifest.timezone)
            return manifest
        except (msgspec.DecodeError, UnicodeError, InvalidError) as error:
            raise self._manifest_lost(f"is damaged ({error})") from None

    def _manifest_lost(self, how: str) -> StoreError:
        """The error for a manifest that cannot be read, with what it would say."""
        numbers = generations_in(self.path)
        number = min(numbers, default=1) if self.has_unfinished else max(numbers, default=1)
        likely = _Manifest(current_format(), number, "UTC", False)
        return StoreError(
            f"the store at {self.path} has lost its {MANIFEST}, which {how}",
            f"nothing has been touched. Restore it, or write it as "
            f"{msgspec.json.encode(likely).decode()}, with the store's own format and settings",
        )

    def _check_vacant(self) -> None:
        """Refuse a directory that has no manifest, if it has files and none is a store's."""
        names = {entry.name for entry in self.path.iterdir()} - {LOCK}
        if names and names.isdisjoint({NEW_MANIFEST, MANIFEST}):
            if generations_in(self.path):
                raise self._manifest_lost("is missing")
            message = f"{self.path} is not a Hitherto store, and it is not empty"
            raise StoreError(message, "name a store, or a new directory")


def _remove(folder: Path) -> None:
    """Delete a folder. Windows refuses while a reader has a file open, so there it waits."""
    deadline = time.monotonic() + (_READERS_WAIT if os.name == "nt" else 0)
    while folder.exists():
        try:
            shutil.rmtree(folder)
        except FileNotFoundError:  # SQLite deletes its log as the last reader closes
            continue
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.1)
