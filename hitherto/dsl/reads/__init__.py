"""Reads: from the syntax tree, checked against the ontology, to the query tree."""
