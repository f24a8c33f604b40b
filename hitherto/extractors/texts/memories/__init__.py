"""Readers of what other memory systems export: Mem0, Graphiti and the MCP memory server."""
