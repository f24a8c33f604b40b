"""Importing tables: reading a file, its cells, and then its rows as claims."""
