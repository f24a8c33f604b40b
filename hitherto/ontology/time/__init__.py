"""Instants, periods, validity and the time clauses of a question."""
