"""Readers of documents, and cutting them into chunks."""
