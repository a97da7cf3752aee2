"""Edge tables: from the bytes of a file to checked rows. Nothing here needs a database."""
