"""Entity types and predicates: their labels, their declarations, and the same as classes."""
