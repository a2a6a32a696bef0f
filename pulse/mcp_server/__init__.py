"""The mood, the router and the halts as MCP tools."""
