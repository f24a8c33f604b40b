"""Declarations and the other changes to an ontology, from the syntax tree to the writer."""
