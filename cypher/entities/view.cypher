// For each entity: its highest version, its aliases, and its state in force or else every
// believed state. The version of a state is left out where it is the highest.
// Parameters: $ids, $valid_at, $known_at
UNWIND $ids AS id
MATCH (entity:Entity {id: id})
USING INDEX SEEK entity:Entity(id)
CALL (id) {
  MATCH (head:EntityVersion {entity_id: id})
  USING INDEX SEEK head:EntityVersion(entity_id, version)
  WHERE head.version > 0 AND head.t_created <= $known_at
  RETURN head ORDER BY head.entity_id DESC, head.version DESC LIMIT 1
}
// The highest version is nearly always the one in force. Trying it first keeps the cost of
// reading the present apart from the length of the chain.
WITH entity, head, coalesce(
  head([(head)<-[row:HAS_STATE]-() WHERE @in_force(row) | [row]]),
  head([(entity)-[row:HAS_STATE]->() WHERE @in_force(row) | [row]]),
  [(entity)-[row:HAS_STATE]->() WHERE @believed(row) | row]
) AS rows
RETURN collect([
  entity.domain, head.domain_id, @version(head),
  CASE WHEN head.aliases IS NOT NULL THEN COLLECT {
    MATCH (name:_Name {entity_id: entity.id})
    WHERE name.alias AND @believed(name)
    RETURN name.text
  } END,
  [row IN rows | [
    @micros(row.valid_from), @micros(row.valid_to),
    head([version IN [endNode(row)] WHERE version <> head | @version(version)])
  ]]
]) AS entities
