"""Every Cypher statement, one to a file, in folders by subject."""
