"""The store as tools for an agent. The MCP server gives these same ones."""
