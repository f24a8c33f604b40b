"""Dates as people write them: in a cell, or in a sentence and relative to its time."""
