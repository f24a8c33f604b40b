"""Agent memory: remembering messages, and recalling at a point in time."""
