// Creates relationships between nodes given by id. It is planned only once they all exist.
// Parameters: $rows
UNWIND $rows AS row
CALL (row) { MATCH (start) WHERE id(start) = row.start RETURN start }
CALL (row) { MATCH (end) WHERE id(end) = row.end RETURN end }
CREATE (start)-[edge:$(row.type)]->(end)
@fill(edge)
