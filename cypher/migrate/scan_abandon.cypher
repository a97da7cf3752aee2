// Deletes some of what a migration wrote, to write anew or to give up.
// Parameters: $limit
MATCH (node:_Incoming)
WITH node LIMIT $limit
DETACH DELETE node
RETURN count(*) AS count, count(*) AS seen
