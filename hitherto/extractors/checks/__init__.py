"""Checking and completing proposals, by code, before they become claims."""
