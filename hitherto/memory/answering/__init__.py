"""Answering a question with citations, and a trace of how."""
