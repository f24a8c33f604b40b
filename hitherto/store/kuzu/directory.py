"""A store on disk: a directory with a manifest, a lock, and one current generation of files."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import msgspec
import portalocker
from msgspec.structs import astuple

from hitherto.errors import StoreError, StoreLockedError
from hitherto.store.kuzu.migrations import current_format
from hitherto.store.port import Settings

_MANIFEST = "hitherto.json"
_NEW_MANIFEST = "hitherto.json.new"
_LOCK = "hitherto.lock"
_GENERATION = re.compile(r"generation-\d+")


class _FormatOnly(msgspec.Struct):
    format: int


class Manifest(_FormatOnly):
    """What `hitherto.json` holds: the format, the current generation and the settings."""

    generation: int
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
            if read_only:
                raise StoreError(f"there is no store at {path}")
            path.mkdir(parents=True, exist_ok=True)
        self.lock(read_only)
        try:
            self.manifest = self._read_manifest()
            if not read_only:
                self.sweep()
        except BaseException:
            self.unlock()
            raise

    def lock(self, read_only: bool) -> None:
        """Take the lock, or raise at once if another process is in the way.

        Kùzu's own lock will not do: it is lost when anything else in the process closes its file.
        """
        file = self.path / _LOCK
        handle = file.open("rb" if read_only and file.exists() else "ab")
        mode = portalocker.LOCK_SH if read_only else portalocker.LOCK_EX
        try:
            portalocker.lock(handle, mode | portalocker.LOCK_NB)
        except portalocker.LockException:
            handle.close()
            message = f"the store at {self.path} is open in another process"
            raise StoreLockedError(message, "close it there first") from None
        self._lock = handle

    def unlock(self) -> None:
        """Release the lock, if it is held."""
        if self._lock:
            self._lock.close()
            self._lock = None

    def generation(self, number: int) -> Path:
        """The folder of the generation with this number."""
        return self.path / f"generation-{number}"

    @contextmanager
    def switching(self, manifest: Manifest) -> Iterator[Path]:
        """Gives a generation's folder to fill, then makes it current. A crash leaves old or new."""
        new_manifest = self.path / _NEW_MANIFEST
        new_manifest.write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
        folder = self.generation(manifest.generation)
        folder.mkdir()
        yield folder
        for path in (*folder.iterdir(), folder, new_manifest):
            sync(path)
        new_manifest.replace(self.path / _MANIFEST)
        self.manifest = manifest
        sync(self.path)

    def sweep(self) -> None:
        """Delete every generation but the current one."""
        current = self.generation(self.manifest.generation) if self.manifest else None
        for entry in self.path.iterdir():
            if _GENERATION.fullmatch(entry.name) and entry != current:
                shutil.rmtree(entry)
        (self.path / _NEW_MANIFEST).unlink(missing_ok=True)

    def _read_manifest(self) -> Manifest | None:
        """The manifest, or None where a store may be made. Any other path is refused."""
        if not self.path.exists():
            return None
        if not self.path.is_dir():
            raise StoreError(f"{self.path} is a file, and a store is a directory")
        file = self.path / _MANIFEST
        if not file.exists():
            self._check_vacant()
            return None
        try:
            data = file.read_bytes()
            format, ours = msgspec.json.decode(data, type=_FormatOnly).format, current_format()
            if format > ours:
                message = f"the store at {self.path} has format {format}, newer than {ours}"
                raise StoreError(message, "upgrade Hitherto to open it")
            return msgspec.json.decode(data, type=Manifest)
        except (msgspec.DecodeError, UnicodeError) as error:
            message = f"{file} is damaged ({error}), so the store cannot be opened"
            raise StoreError(message) from None

    def _check_vacant(self) -> None:
        """Refuse a directory that has files but no manifest, unless its creation was cut short.

        That leaves `hitherto.json.new`, which is written first.
        """
        names = {entry.name for entry in self.path.iterdir()} - {_LOCK}
        if _NEW_MANIFEST in names or _MANIFEST in names:
            return
        if any(map(_GENERATION.fullmatch, names)):
            raise StoreError(f"the store at {self.path} has lost its {_MANIFEST}")
        if names:
            message = f"{self.path} is not a Hitherto store, and it is not empty"
            raise StoreError(message, "name a store, or a new directory")


@contextmanager
def creating(path: Path, settings: Settings) -> Iterator[Path]:
    """Gives the folder of a new store's first generation. The store exists once that is filled."""
    directory = Directory(path, read_only=False)
    try:
        if directory.manifest:
            raise StoreError(f"there is already a store at {path}", "name a new directory")
        with directory.switching(Manifest(current_format(), 1, *astuple(settings))) as folder:
            yield folder
    finally:
        directory.sweep()
        directory.unlock()


def sync(path: Path) -> None:
    """Force a file, or a directory's entries, to disk."""
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
