"""Fitting what a text says to what the graph holds."""
