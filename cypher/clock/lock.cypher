// Waits for this writer's turn, and gives the commit before it. Neo4j locks a node before it
// reads a property that the new value depends on, and holds the lock to the transaction's end.
// Most writes name a session, so that comes along.
// Parameters: $session_id, $known_at
MATCH (clock:_Store)
SET clock.seq = clock.seq + 1
WITH clock
OPTIONAL MATCH (last:_Commit {seq: clock.seq - 1})
USING INDEX SEEK last:_Commit(seq)
OPTIONAL MATCH (domain)-[:HAS_SESSION]->(session:Session {session_id: $session_id})
USING INDEX SEEK session:Session(session_id)
RETURN CASE WHEN session IS NOT NULL THEN @session(session, domain) END AS session,
  @pin(clock, last, last)
