"""Listing the files and folders that are to be ingested, in the process that has them."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from hitherto.errors import InvalidError
from hitherto.extractors.texts.file_reader import IN_FOLDERS
from hitherto.extractors.texts.parts import SkipReason
from hitherto.extractors.texts.places import (
    FileFinder,
    FileListing,
    FilePlace,
    folder_digests,
    location,
    path_text,
)
from hitherto.files import File, Upload, uploaded


def list_files(
    given: Iterable[object], stored: Iterable[tuple[Sequence[str], str]]
) -> tuple[list[File], FileListing]:
    """The files to ingest from some paths, and the listing that says where each is.

    A folder stands for the chats and documents under it, and no file is listed twice. `stored` has
    the folders' digests and the path of each document that the store holds.
    """
    walk, near = _FolderWalk(), []
    for one in given:
        if not isinstance(one, str | os.PathLike):
            raise InvalidError(f"a file to ingest is a path, not {type(one).__name__}")
        path = Path(one).expanduser().absolute()
        is_folder = os.path.isdir(path)  # noqa: PTH112  (it never raises)
        near.append(path if is_folder else path.parent)
        if is_folder:
            walk.add_folder(path)
        else:
            walk.add(path, path.name, in_folder=False)
    finder = FileFinder(walk.folders, near)
    presence = {
        location(folders[-1], path): found.value
        for folders, path in stored
        if (found := finder.presence(folders, path))
    }
    files, places = [file for file, _ in walk.files.values()], [p for _, p in walk.files.values()]
    return files, FileListing(places, presence, dict(walk.unread))


class _FolderWalk:
    """Collects the files to read, the folders visited, and the paths left unread, by cause."""

    def __init__(self) -> None:
        self.files: dict[str, tuple[File, FilePlace]] = {}
        self.folders: list[Path] = []
        self.unread: dict[str, list[str]] = defaultdict(list)
        self._digests: dict[Path, tuple[str, ...]] = {}

    def add(self, path: Path, under: str, in_folder: bool, failure: str = "") -> None:
        """List a file, unless it is listed already.

        `under` is its path in the folder given. One with a `failure`, or with a name that is not
        valid Unicode, is listed as an `Upload`.
        """
        if path.parent not in self._digests:
            self._digests[path.parent] = folder_digests(Path(os.path.realpath(path.parent)))
        file: File = Upload(path_text(path), b"", path_text(failure)) if failure else path
        if not failure and path_text(path) != str(path):
            read = uploaded(path)
            file = Upload(path_text(path), read.data, path_text(read.failure))
        place = FilePlace(path_text(under), self._digests[path.parent], in_folder)
        self.files.setdefault(f"{place.folders[-1]}/{path.name}", (file, place))

    def add_folder(self, root: Path) -> None:
        """List all the files under a folder that can be ingested, depth first and by name."""
        waiting = [root]
        while waiting:
            path = waiting.pop()
            under = path.relative_to(root).as_posix()
            try:
                if path is not root and (cause := _why_unread(path)):
                    self.unread[cause.value].append(path_text(under))
                elif path.is_dir():
                    waiting += sorted(path.iterdir(), reverse=True)
                    self.folders.append(path)
                else:
                    self.add(path, under, in_folder=True)
            except OSError as error:
                name = path.name if path is root else under
                self.add(path, name, True, f"cannot read {path}: {error.strerror}")


def _why_unread(path: Path) -> SkipReason | None:
    """Why something in a folder is passed over; or None if it is to be read."""
    if path.name.startswith(".") or path.name == "__MACOSX":
        return SkipReason.HIDDEN_FILE
    if path.is_dir():
        return SkipReason.LINK if path.is_symlink() else None
    special = path.exists() and not path.is_file()  # reading a pipe would wait for ever
    return SkipReason.OTHER_KIND if special or path.suffix.lower() not in IN_FOLDERS else None
