"""Notes: memories in free text, which link to their neighbours and evolve."""
