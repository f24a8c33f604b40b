"""The claims file: a whole ledger as JSON Lines, between a header and a count."""

from __future__ import annotations

import codecs
from collections.abc import Collection, Iterator
from datetime import UTC
from typing import BinaryIO, Literal

import msgspec
from msgspec.structs import astuple, replace
from xxhash import xxh3_128_hexdigest

from hitherto import spool
from hitherto.errors import Error, FileError, InvalidError, StoreError, listed, quoted
from hitherto.exchange.claim_checks import ClaimChecker
from hitherto.files import File, path_of, reading
from hitherto.graph.access import Access
from hitherto.graph.reading.ledger import ledgers
from hitherto.graph.rights import Rights
from hitherto.graph.transactions.gc_tuning import Loading
from hitherto.graph.transactions.transaction import Stamp, Transaction
from hitherto.graph.writing.declaring import declare
from hitherto.graph.writing.evolving import adopt
from hitherto.graph.writing.writer import Writer
from hitherto.ontology.claims.bodies import Adopt, ClaimBody, Declare, OntologyBody
from hitherto.ontology.claims.claim import NO_ORIGIN, NO_SPACE, Claim, Origin
from hitherto.ontology.time.instants import instant_text
from hitherto.ontology.time.period import parse_period
from hitherto.progress import Progress, Stage, tracked
from hitherto.spool import ScratchMap

_FORMAT = 2
_LONGEST_HEADER = 1000
_LONGEST_LINE = 2**26


class Header(msgspec.Struct):
    """The first line of a claims file: its format, and the settings of the store that wrote it."""

    hitherto: Literal["claims"]
    format: int
    timezone: str = "UTC"
    strict: bool = False


class _Line(msgspec.Struct, omit_defaults=True):
    """One claim as a line of the file, with its times as text."""

    space: str
    learned: str
    recorded: str
    claim: ClaimBody
    origin: Origin = NO_ORIGIN


class _Count(msgspec.Struct):
    """The last line of the file, whose count shows that the file is whole."""

    claims: int


_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(_Line).decode


def write_claims(access: Access, file: BinaryIO, spaces: Collection[str] | None) -> int:
    """Write a claims file, and return how many claims it has.

    It has those of these spaces, with the ontology; or, with None, those of the whole store.
    """
    count = 0
    with access.reading() as snapshot, Stage("writing the claims", 0) as stage:
        held = snapshot.reader.spaces() if spaces is None else [NO_SPACE, *spaces]
        file.write(
            _encode(Header("claims", _FORMAT, *astuple(access.graph.store.settings))) + b"\n"
        )
        for claim in ledgers(snapshot.reader, held):
            if spaces is None or claim.space in spaces or isinstance(claim.body, OntologyBody):
                times = instant_text(claim.learned_at), instant_text(claim.recorded_at)
                file.write(_encode(_Line(claim.space, *times, claim.body, claim.origin)) + b"\n")
                count += 1
                stage.advance(1)
    file.write(_encode(_Count(count)) + b"\n")
    return count


def header_of(path: File) -> Header | None:
    """The header of a claims file; or None for any other kind of file.

    A newer format is refused.
    """
    with reading(path) as file:
        return _header(path, file)


def import_claims(
    access: Access, path: File, space: str | None, dry_run: bool, progress: Progress | None
) -> int:
    """Load a claims file in one transaction, and return how many claims were new.

    An empty store takes the claims as they were recorded; another appends those it lacks. With a
    `space`, the file's one space is loaded under that name.
    """
    access.rights.check_unconfined("importing claims")
    name, total, spaces = path_of(path).name, 0, set()
    with Stage("reading the claims", 0) as stage:
        for _, claim in _read(access, path):
            total += 1
            spaces.add(claim.space)
            stage.advance(1)
    if space is not None and len(spaces := spaces - {NO_SPACE}) > 1:
        names = listed(map(quoted, sorted(spaces)), limit=5)
        raise FileError(f"{name} holds the spaces {names}", "import it with no space")
    with Loading(), access.dry_running(dry_run) as writer:
        tx = writer.tx
        tx.lock_all()
        held = _HeldClaims(tx) if tx.overlay.spaces() else None
        checker, appended = ClaimChecker(tx, access.strict), tx.appended
        for count, (line, claim) in enumerate(tracked(_read(access, path), progress, total), 1):
            claim = claim if space is None else replace(claim, space=claim.space and space)
            try:
                is_new = held is None or not held.take(claim)
                checker.check(claim, is_new)
                if held is None:
                    tx.copy(claim)
                elif is_new:
                    _append(tx, claim, writer.rights)
            except StoreError:
                raise
            except Error as error:
                raise FileError(f"{name}, line {line}: {error}") from None
            if not count % spool.PART:
                tx.stage()
        for own in tx.overlay.spaces():
            checker.check_conditions(own, name)
    return tx.appended - appended


class _HeldClaims:
    """The claims that a store had before an import. Each can stand for one of the file's."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._counts = ScratchMap()
        self._spaces: set[str] = set()
        self._count(NO_SPACE)

    def take(self, claim: Claim) -> bool:
        """Whether the store has a claim like this one that has not been matched yet."""
        self._count(claim.space)
        if left := self._counts[key := _identity(claim)]:
            self._counts[key] = left - 1
        return bool(left)

    def _count(self, space: str) -> None:
        if space not in self._spaces:
            self._spaces.add(space)
            for claim in self._tx.overlay.ledger(space):
                self._counts.increment(_identity(claim))


def _append(tx: Transaction, claim: Claim, rights: Rights) -> None:
    stamp = Stamp(claim.learned_at, claim.origin)
    if isinstance(claim.body, Declare):
        declare(tx, claim.space, claim.body, stamp)
    elif isinstance(claim.body, Adopt):
        adopt(Writer(tx, replace(rights, spaces=(claim.space,))), claim.body, stamp)
    else:
        tx.append(claim.space, claim.body, stamp)


def _identity(claim: Claim) -> str:
    """What makes two claims the same in any store: all but when and in what order they came."""
    return xxh3_128_hexdigest(
        repr((claim.space, claim.learned_at, claim.body, claim.origin)).encode()
    )


def _header(path: File, file: BinaryIO) -> Header | None:
    line = file.readline(_LONGEST_HEADER).removeprefix(codecs.BOM_UTF8)
    try:
        header = msgspec.json.decode(line, type=Header)
    except (msgspec.DecodeError, UnicodeError):
        return None
    if header.format > _FORMAT:
        message = f"{path_of(path).name} has format {header.format}, newer than {_FORMAT}"
        raise FileError(message, "upgrade Hitherto to import it")
    return header


def _read(access: Access, path: File) -> Iterator[tuple[int, Claim]]:
    """Each claim of a file, with its line.

    A file that is cut short, or of another time zone than the store, is refused.
    """
    name = path_of(path).name
    with reading(path) as file:
        if (header := _header(path, file)) is None:
            raise FileError(f"{name} is not a claims file", "`export` writes one")
        if header.timezone != (zone := access.graph.store.settings.timezone):
            message = f"{name} has the time zone {header.timezone}, and this store {zone}"
            raise FileError(message, "import it into a new store")
        count, stated = 0, None
        for line, data in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 2):
            try:
                if data.lstrip().startswith(b'{"claims"'):
                    stated = msgspec.json.decode(data, type=_Count).claims
                elif data.strip():
                    count += 1
                    yield line, _claim(count, _decode(data))
            except (msgspec.DecodeError, UnicodeError, RecursionError, InvalidError) as error:
                raise FileError(f"{name}, line {line}: not a claim ({error})") from None
    if stated != count:
        told = "has no last line with their count" if stated is None else f"should have {stated:,}"
        raise FileError(f"{name} is not whole: it has {count:,} claims, and {told}")


def _claim(seq: int, line: _Line) -> Claim:
    learned, recorded = (parse_period(text, UTC).first for text in (line.learned, line.recorded))
    return Claim(seq, line.space, learned, recorded, line.claim, line.origin)
