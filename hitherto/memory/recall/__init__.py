"""Recall: filter by space and time first, then rank."""
