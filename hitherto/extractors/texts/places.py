"""Where documents' files are, and whether they are there still.

A store keeps only digests of the folders, since their names may be private. They are found again by
going down from the root, which only the process that has the files can do.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path, PurePath

from msgspec import Struct

from hitherto.files import File, path_of
from hitherto.ontology.names import digest


class Presence(StrEnum):
    """What has become of the file of a stored document."""

    THERE = "there"
    LEFT = "left"
    """It is gone from a folder that is being ingested."""
    GONE = "gone"
    """It is gone from somewhere else."""


def path_text(path: object) -> str:
    """A path as valid Unicode, which not every file's name is."""
    return str(path).encode(errors="backslashreplace").decode()


def folder_digest(folder: PurePath) -> str:
    """The digest that a store keeps in place of a folder's path."""
    return digest(path_text(folder))


def folder_digests(folder: PurePath) -> tuple[str, ...]:
    """The digests of the folders from the root down to this one."""
    return tuple(map(folder_digest, [*reversed(folder.parents), folder]))


def location(folder: str, path: str) -> str:
    """What tells a file from all others: the digest of its folder, and its name."""
    return f"{folder}/{path.rpartition('/')[2].strip()}"


class FileFinder:
    """Looks for stored documents' files. It lists each folder at most once."""

    def __init__(self, ingested: Iterable[Path], near: Iterable[Path]) -> None:
        """`ingested` has the folders that are being ingested, and `near` those of single files."""
        self._folders: dict[str, Path] = {}
        self._names: dict[Path, set[str] | None] = {}
        self._ingested = {d for folder in ingested for d in self._add_folder(folder)}
        self._near = {*near}
        for folder in self._near:
            self._add_folder(folder)
            self._add_folder(Path(folder.anchor))

    def presence(self, folders: Sequence[str], path: str) -> Presence | None:
        """Whether a stored document's file is still there; or None if that cannot be told.

        `folders` are the digests that the store has for it.
        """
        while self._near and folders[0] not in self._folders:  # stored without those above it
            self._listed(self._near.pop().parent)
        known = [number for number, folder in enumerate(folders) if folder in self._folders]
        if not known:
            return None
        for number in range(known[-1], len(folders)):
            if folders[number] not in self._folders:
                break
            if (names := self._listed(self._folders[folders[number]])) is None:
                return None
            if number == len(folders) - 1 and path.rpartition("/")[2] in names:
                return Presence.THERE
        return Presence.GONE if self._ingested.isdisjoint(folders) else Presence.LEFT

    def _add_folder(self, folder: Path) -> list[str]:
        """Remember a folder by its digests, as it was spelt and with links resolved.

        Returns them.
        """
        spellings = {folder_digest(one): one for one in (folder, Path(os.path.realpath(folder)))}
        self._folders |= spellings
        return list(spellings)

    def _listed(self, folder: Path) -> set[str] | None:
        """The names in a folder, or None if it cannot be read. Its subfolders become known too."""
        if folder not in self._names:
            try:
                with os.scandir(folder) as listing:
                    entries = list(listing)
            except OSError:
                self._names[folder] = None
            else:
                self._names[folder] = {path_text(entry.name).strip() for entry in entries}
                inner = (folder / e.name for e in entries if os.path.isdir(e))  # noqa: PTH112
                self._folders |= {folder_digest(one): one for one in inner}
        return self._names[folder]


class FilePlace(Struct, frozen=True):
    """Where a file is, in the form that a store may keep."""

    path: str
    """Under the folder that was given; or its name, if it was given by itself."""
    folders: tuple[str, ...]
    """The digests of the folders from the root down to its own."""
    in_folder: bool = False

    @property
    def location(self) -> str:
        """What tells this file from all others: the digest of its folder, and its name."""
        return location(self.folders[-1], self.path)


class FileListing(Struct, frozen=True):
    """What a store needs to know of the files of an ingest, besides their content."""

    places: Sequence[FilePlace]
    """One for each file."""
    presence: dict[str, str]
    """By location, what has become of stored documents' files, where that can be told."""
    unread: dict[str, list[str]]
    """By cause, the paths of what the folders hold besides."""

    @classmethod
    def from_paths(cls, files: Iterable[File]) -> FileListing:
        """The listing of files of which nothing is known but their paths."""
        paths = map(path_of, files)
        return cls([FilePlace(path.name, folder_digests(path.parent)) for path in paths], {}, {})
