// Every relationship of the database.
MATCH (start)-[edge]->(end)
RETURN id(start) AS start, type(edge) AS type, id(end) AS end, @pairs(edge, []) AS properties
