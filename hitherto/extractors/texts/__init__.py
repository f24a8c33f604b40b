"""Readers of chats and documents. They give messages and chunks, and touch no store."""
