"""Finding entities by their words and names."""
