"""Recall's index: its segments, the texts of its items, and their vectors."""
