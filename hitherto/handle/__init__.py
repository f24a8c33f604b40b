"""The calls of `Database`, by subject. Each imports what it needs when it is first made."""
