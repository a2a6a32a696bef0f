"""The mood and the router as MCP tools."""
