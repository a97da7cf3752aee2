// The believed rows at a domain's entities that hold at just one of two instants.
// Parameters: $domain, $one, $other, $last_id, $known_at
MATCH (entity:Entity {domain: $domain})-[row:@connection_types()]-()
USING INDEX SEEK entity:Entity(domain, id)
WHERE entity.id <= $last_id AND @believed(row) AND @valid(row, $one) <> @valid(row, $other)
WITH DISTINCT row
RETURN collect(@connection(row)) AS rows
