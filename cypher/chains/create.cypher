// Creates entities, each with its first version and its state.
// Parameters: $rows
UNWIND $rows AS row
MATCH (session:Session {session_id: row.session_id})
USING INDEX SEEK session:Session(session_id)
CREATE (entity:Entity)-[state:HAS_STATE]->(version:EntityVersion)<-[wrote:DISCOVERED]-(session)
SET entity = row.entity, entity:$(row.labels), state = row.state, version = row.version,
  wrote.t_created = row.version.t_created
