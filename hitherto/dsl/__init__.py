"""The language: text, to a syntax tree, to claims or a query tree."""
