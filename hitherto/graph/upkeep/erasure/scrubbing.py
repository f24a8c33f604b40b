"""Taking erased names and sources out of the claims that an erasure keeps."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

from msgspec.structs import astuple, replace

from hitherto.graph.upkeep.erasure import texts
from hitherto.graph.upkeep.erasure.names import ErasedNames, Sureness
from hitherto.ontology.claims import bodies, metadata
from hitherto.ontology.claims.claim import Claim, Origin
from hitherto.ontology.claims.records import Message, Metadata
from hitherto.ontology.names import digest


@dataclass
class Scrubber:
    """Rewrites surviving claims, so that they show no erased name or source."""

    names: ErasedNames
    sources: Container[str | None]
    """Those that are erased."""
    tainted: Container[str | None]
    """The ids of the texts that are tied to an erased entity."""
    messages: Container[str]
    """The ids of the surviving messages that have a name in them. They are still cited by these."""
    salt: int

    def scrubbed(self, claim: Claim) -> Claim:
        """A claim without the remarks that name what is erased, and with such sources renamed."""
        return replace(claim, body=self._body(claim.body), origin=self._origin(claim))

    def _origin(self, claim: Claim) -> Origin:
        source, row, quote, because, said_at = astuple(claim.origin)
        if source in self.sources:
            return Origin()
        is_implied = isinstance(claim.body, bodies.Add) and claim.body.implied
        if is_implied and self.names.sureness_in(source, quote, because):
            return Origin()  # it only copies that of a statement, which is judged by itself
        # What is quoted from a text that is tied to an erased entity is taken to mean that one.
        enough = Sureness.IN_PART if source in self.tainted else Sureness.SURELY
        quote, because = (
            None if self.names.sureness_in(text) >= enough else text for text in (quote, because)
        )
        return Origin(source and self._pseudonym(source), row, quote, because, said_at)

    def _body(self, body: bodies.ClaimBody) -> bodies.ClaimBody:
        if isinstance(body, bodies.RetractSource):
            return bodies.RetractSource(self._pseudonym(body.source))
        if isinstance(body, bodies.Edition):
            return replace(body, feed=self._pseudonym(body.feed))
        if isinstance(body, bodies.Assert | bodies.Absent) and (edition := body.edition):
            return replace(body, edition=replace(edition, feed=self._pseudonym(edition.feed)))
        if isinstance(body, Metadata):
            return replace(body, json=metadata.without(body.json, self._has_name))
        if isinstance(body, Message) and body.conversation:
            return replace(body, conversation=self._pseudonym(body.conversation))
        return replace(body, **{k: self._nameless(v) for k, v in texts.removable(body).items()})

    def _nameless(self, value: Any) -> Any:
        """A text, or nothing if it has an erased name; or those of some texts that have none."""
        if isinstance(value, tuple):
            return tuple(text for text in value if not self._has_name(text))
        return "" if self._has_name(value) else value

    def _pseudonym(self, name: str) -> str:
        """The name of a source, a feed or a conversation; or a digest, if it has an erased one."""
        is_hidden = self._has_name(name) and name not in self.messages
        return f"erased-{digest(name, self.salt)}" if is_hidden else name

    def _has_name(self, text: str | None) -> bool:
        return self.names.sureness_in(text) == Sureness.SURELY
