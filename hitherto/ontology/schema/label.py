"""Labels: sentences with placeholders. Reading them, and filling them in again."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache

from msgspec import Struct

from hitherto.errors import InvalidError, LimitError, listed, quoted
from hitherto.ontology.claims.content import VALUE_TYPES, Content, Draft, Kind, Mention, value_text
from hitherto.ontology.names import IDENTIFIER, checked_identifier, checked_name, checked_text

_MAX_FILLERS = 10_000

_DECLARED_PIECE = re.compile(r"\{\{|\}\}|\[\[|\]\](?!\])|\{[^{}]*\}|[^{}\[\]]+|.", re.DOTALL)
_OWN_PIECE = re.compile(r"\{\{|\}\}|\{[^{}]*\}|[^{}]+|.", re.DOTALL)
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
_TYPED_NAME = re.compile(rf"(.*):({IDENTIFIER})", re.DOTALL)


class Role(Struct, frozen=True):
    """A placeholder in a label. `many` is its `+`, and an optional one stands inside `[ ]`.

    Claims and rows have its `id` and its `type`. People are shown its `name` and its `type_name`.
    """

    id: str
    type: str | None = None
    many: bool = False
    optional: bool = False
    new_name: str | None = None
    new_type_name: str | None = None

    @property
    def name(self) -> str:
        """What it is called now."""
        return self.new_name or self.id

    @property
    def type_name(self) -> str | None:
        """What its type is called now."""
        return self.new_type_name or self.type

    @property
    def takes_value(self) -> bool:
        """Whether it is filled by a value, such as a number, and not by an entity."""
        return self.type in VALUE_TYPES


class Part(Struct, frozen=True):
    """A run of words and roles. An optional one shows only when all its roles are filled."""

    pieces: tuple[str | Role, ...]
    optional: bool = False


class Label(Struct, frozen=True, cache_hash=True):
    """A parsed sentence with placeholders, as a sequence of required and optional parts."""

    parts: tuple[Part, ...]

    @property
    def roles(self) -> list[Role]:
        """Its roles, in the order in which they are written."""
        return [piece for part in self.parts for piece in part.pieces if isinstance(piece, Role)]

    @property
    def words(self) -> str:
        """The wording without its roles."""
        return " ".join(p for part in self.parts for p in part.pieces if isinstance(p, str))

    def render(self, fillers: Mapping[str, Sequence[str]]) -> str:
        """The sentence with each role's fillers. An optional part that lacks any is left out."""
        roles = tuple(role for role, names in fillers.items() for _ in names)
        return _template(self, roles).format(*(name for own in fillers.values() for name in own))

    def text(self, content: Content, name_of: Callable[[str], str]) -> str:
        """The sentence with a statement's fillers, and its status if that is not `actual`."""
        roles = tuple([role for role, _ in content.entities + content.values])
        names = [name_of(id) for _, id in content.entities]
        text = _template(self, roles).format(*names, *[value_text(v) for _, v in content.values])
        return text if content.status == "actual" else f"{text} ({content.status})"

    def texts(
        self, contents: Sequence[Content], names_of: Callable[[Sequence[str]], list[str]]
    ) -> list[str]:
        """The `text` of each of many statements. Those that are alike are filled in together."""
        shapes = [(len(one.entities), len(one.values), one.status) for one in contents]
        if shapes and shapes.count(shapes[0]) == len(shapes):
            return list(self._alike(contents, names_of))
        alike: dict[tuple[int, int, str], list[int]] = {}
        for position, shape in enumerate(shapes):
            alike.setdefault(shape, []).append(position)
        texts: dict[int, str] = {}
        for positions in alike.values():
            own = [contents[position] for position in positions]
            texts.update(zip(positions, self._alike(own, names_of), strict=True))
        return list(map(texts.__getitem__, range(len(contents))))

    def _alike(
        self, contents: Sequence[Content], names_of: Callable[[Sequence[str]], list[str]]
    ) -> Iterable[str]:
        """The texts of statements with as many fillers: a role at a time, if the roles agree."""
        roles: list[str] = []
        columns: list[list[str]] = []
        for pairs in zip(*[one.entities + one.values for one in contents], strict=True):
            own, fillers = zip(*pairs, strict=True)
            roles += set(own)
            is_entity = len(columns) < len(contents[0].entities)
            columns.append(names_of(fillers) if is_entity else list(map(value_text, fillers)))
        if columns and len(roles) == len(columns) and contents[0].status == "actual":
            return map(_template(self, tuple(roles)).format, *columns)
        return [self.text(content, lambda id: names_of([id])[0]) for content in contents]


@lru_cache(maxsize=4096)
def _template(label: Label, roles: tuple[str, ...]) -> str:
    """A label as a format string, whose arguments are the fillers of these roles."""
    places: dict[str, list[str]] = {}
    for position, role in enumerate(roles):
        places.setdefault(role, []).append(f"{{{position}}}")
    text = ""
    for part in label.parts:
        run = ""
        for piece in part.pieces:
            if isinstance(piece, str):
                run += piece.replace("{", "{{").replace("}", "}}")
            elif piece.id in places:
                run += listed(places[piece.id])
            elif part.optional:
                break
        else:
            text += run
    return text


def parse_label(text: str) -> Label:
    """Read a declared label, such as `{people:Person+} met[ in {place:Place}]`."""
    parts: list[Part] = []
    pieces: list[str | Role] = []
    optional = False
    for piece in _DECLARED_PIECE.findall(checked_text(text, "a label", 10_000)):
        if piece in ("[", "]"):
            if optional == (piece == "["):
                raise _unbalanced(text, piece)
            if optional and not any(isinstance(piece, Role) for piece in pieces):
                hint = "write `[[` and `]]` for plain brackets"
                raise InvalidError(f"an optional part of {quoted(text)} has no role", hint)
            parts.append(Part(tuple(pieces), optional))
            pieces, optional = [], not optional
        elif piece in ("{{", "}}", "[[", "]]"):
            pieces.append(piece[0])
        elif piece in ("{", "}"):
            raise _unbalanced(text, piece)
        else:
            pieces.append(_role(piece[1:-1], optional) if piece[0] == "{" else piece)
    if optional:
        raise _unbalanced(text, "[")
    label = Label(tuple(part for part in [*parts, Part(tuple(pieces))] if part.pieces))
    names = [role.id for role in label.roles]
    if not names:
        hint = 'put each role in braces, as in "{person:Person} likes {thing}"'
        raise InvalidError(f"the label {quoted(text)} has no role", hint)
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InvalidError(f"the label has the role `{twice}` twice", "give each its own name")
    return label


def with_roles(label: str, changed: Callable[[Role], Role]) -> str:
    """A declared label with each role's id and type as they are changed, and the same wording."""

    def placeholder(piece: re.Match[str]) -> str:
        if piece[1] is None or (new := changed(role := _role(piece[1], False))) == role:
            return piece[0]
        return f"{{{new.id}{f':{new.type}' if new.type else ''}{'+' * new.many}}}"

    return _PLACEHOLDER.sub(placeholder, label)


def own_draft(text: str, kind: Kind) -> Draft:
    """Read a statement with a label of its own, such as `{Alex:Person} teaches {chess}`."""
    template = []
    mentions: list[tuple[str, Mention]] = []
    for piece in _OWN_PIECE.findall(checked_text(text, "a label").strip()):
        if piece in ("{", "}"):
            raise _unbalanced(text, piece)
        if piece[0] == "{" and piece != "{{":
            typed = _TYPED_NAME.fullmatch(piece[1:-1])
            name, type = typed.groups() if typed else (piece[1:-1], None)
            if type in VALUE_TYPES:
                hint = "write the value as plain text, or declare a predicate"
                raise InvalidError(f"only entities go in the braces of {quoted(text)}", hint)
            mentions.append((str(len(mentions) + 1), Mention(checked_name(name), type=type)))
            piece = f"{{{len(mentions)}}}"
        template.append(piece)
    if not template:
        raise InvalidError("a label cannot be empty")
    check_filler_count(len(mentions))
    return Draft("", tuple(mentions), kind=kind, label="".join(template))


def plain_text(text: str) -> str:
    """Text as a part of a label of its own, in which its braces stay braces."""
    return text.replace("{", "{{").replace("}", "}}")


def names_in(text: str) -> list[str]:
    """The names in the braces of a label of its own, whether or not the rest of it is sound."""
    pieces = _OWN_PIECE.findall(text)
    inner = (piece[1:-1] for piece in pieces if piece[0] == "{" and len(piece) > 2)
    return [typed[1] if (typed := _TYPED_NAME.fullmatch(name)) else name for name in inner]


@lru_cache(maxsize=4096)
def own_label(template: str) -> Label:
    """The label of a stored statement that has no predicate."""
    pieces = [
        piece[0] if piece in ("{{", "}}") else Role(piece[1:-1]) if piece[0] == "{" else piece
        for piece in _OWN_PIECE.findall(template)
    ]
    return Label((Part(tuple(pieces)),))


def check_filler_count(count: int) -> None:
    """Refuse more fillers than one statement may have."""
    if count > _MAX_FILLERS:
        raise LimitError(f"a statement has {count:,} fillers; the limit is {_MAX_FILLERS:,}")


def _role(placeholder: str, optional: bool) -> Role:
    """Read what stands between a pair of braces, such as `people:Person+`."""
    placeholder = placeholder.strip()
    name, colon, type = placeholder.removesuffix("+").partition(":")
    return Role(
        checked_identifier(name.strip(), "a role"),
        checked_identifier(type.strip(), "a type") if colon else None,
        placeholder.endswith("+"),
        optional,
    )


def _unbalanced(text: str, mark: str) -> InvalidError:
    hint = f"write `{mark * 2}` for a plain `{mark}`"
    return InvalidError(f"the label {quoted(text)} has an unmatched `{mark}`", hint)
