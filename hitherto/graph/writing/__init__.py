"""The writer: from checked requests to claims."""
