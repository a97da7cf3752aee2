// Waits for this writer's turn, and gives the commit before it. Neo4j locks a node before it
// reads a property that the new value depends on, and holds the lock to the transaction's end.
MATCH (clock:_Store)
SET clock.seq = clock.seq + 1
WITH clock
OPTIONAL MATCH (last:_Commit {seq: clock.seq - 1})
USING INDEX SEEK last:_Commit(seq)
RETURN clock.format AS format, clock.epoch AS epoch, @micros(clock.at) AS published,
  last.seq AS seq, @micros(last.at) AS at, last.last_id AS last_id
