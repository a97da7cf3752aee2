// The entities of a domain with a believed state that holds at just one of two instants.
// Parameters: $domain, $one, $other, $last_id, $known_at
MATCH (entity:Entity {domain: $domain})
USING INDEX SEEK entity:Entity(domain, id)
WHERE entity.id <= $last_id AND EXISTS {
  (entity)-[row:HAS_STATE WHERE @believed(row) AND @valid(row, $one) <> @valid(row, $other)]->()
}
RETURN collect(entity.id) AS ids
