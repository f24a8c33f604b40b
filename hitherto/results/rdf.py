"""What came of importing RDF."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class RdfReport:
    """What `import_rdf` did, or would do in a dry run."""

    triples: int = 0
    """How many distinct triples the file has."""
    types: int = 0
    """How many entity types were new."""
    predicates: int = 0
    """How many stored predicates were new."""
    rules: int = 0
    """How many derived predicates were new."""
    entities: int = 0
    """How many entities were new."""
    merges: int = 0
    """How many entities were merged into others."""
    new: int = 0
    """How many statements were new."""
    repeated: int = 0
    """How many statements said what the store, or another triple, already did."""
    corrected: int = 0
    """How many statements of an export took the place of those with their ids."""
    closed: int = 0
    """How many facts were closed by new triples, under the rules of their predicates."""
    unmapped: dict[str, int] = field(default_factory=dict)
    """By kind, the commonest first, how much has no counterpart, and was left out or cut down."""
    samples: dict[str, str] = field(default_factory=dict)
    """One triple of each of those kinds."""
    notices: list[str] = field(default_factory=list)
    """Warnings about what was loaded."""
