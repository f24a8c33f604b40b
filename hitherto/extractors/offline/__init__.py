"""Extraction with no model."""
