"""The MCP server. Only `options` is cheap to import: the rest loads the SDK."""
