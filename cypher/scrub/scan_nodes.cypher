// Every node of the database, whoever's it is.
MATCH (node)
RETURN id(node) AS id, labels(node) AS labels, @pairs(node, []) AS properties
