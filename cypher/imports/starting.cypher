// Every row there has been of the connections that have had one of these starts, given as
// [source id, type, target id, starts in microseconds].
// Parameters: $wanted, $known_at
UNWIND $wanted AS wanted
MATCH (source:Entity {id: wanted[0]})
USING INDEX source:Entity(id)
MATCH (target:Entity {id: wanted[2]})
USING INDEX target:Entity(id)
CALL (wanted, source, target) {
  MATCH (source)-[row]->(target)
  WHERE type(row) = wanted[1]
  WITH collect(row) AS rows
  WITH rows, [row IN rows WHERE @start(row) IN wanted[3] | row.id] AS ids
  WHERE size(ids) > 0
  UNWIND rows AS row
  WITH row WHERE row.id IN ids
  RETURN row
}
RETURN collect(@connection(row)) AS rows
