"""Storing chats and documents from files, each at most once."""
