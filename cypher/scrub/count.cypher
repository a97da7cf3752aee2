// The size of the database.
RETURN COUNT { () } AS nodes, COUNT { ()-->() } AS edges
