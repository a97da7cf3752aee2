// Takes the marks of a migration off some of the nodes that it wrote.
// Parameters: $limit
MATCH (node:_Incoming)
WITH node LIMIT $limit
REMOVE node:_Incoming, node._incoming_key
RETURN count(*) AS count, count(*) AS seen
