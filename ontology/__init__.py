"""The types, sub-labels and edges, as TOML."""
