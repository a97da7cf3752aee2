// Creates nodes, and gives each one's old and new id.
// Parameters: $rows
UNWIND $rows AS row
CREATE (node)
@fill(node)
SET node:$(row.labels)
RETURN collect([row.id, id(node)]) AS ids
