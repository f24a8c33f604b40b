"""Talking to PostgreSQL: its URL, its connections, its errors and its literals."""
