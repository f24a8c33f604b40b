"""Expressions: comparing values, the functions, and compiling both to functions of a row."""
