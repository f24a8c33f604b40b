"""Answering with a trace, and learning from feedback."""
