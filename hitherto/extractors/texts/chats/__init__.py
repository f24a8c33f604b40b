"""Readers of the chats that services export."""
