"""The owner's steering, and one account of Pulse for the terminal, chat, the dashboard and MCP.

An agent can run any command and read any chat. So a report holds no status that a model wrote and no
server's text, and a name that someone else chose is first cut down by `pulse.base.names`.
"""
