"""The only code that talks to Neo4j: commits, pins, and the records they read and write."""
