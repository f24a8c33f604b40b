"""A store in one process, used from others: over HTTP, over MCP, and by attaching."""
