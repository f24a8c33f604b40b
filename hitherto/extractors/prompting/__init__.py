"""Extraction with a model: what it is shown, and how its reply is read."""
