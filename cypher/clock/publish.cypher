// Shows the last commit to readers. Neo4j applies a transaction's nodes before its index entries,
// so a time set by the commit itself could be read while part of that commit cannot yet be found.
// A writer's lock outlasts all of that, so whoever holds the lock next finds every commit whole.
MATCH (clock:_Store)
SET clock.seq = clock.seq + 0
WITH clock
MATCH (last:_Commit {seq: clock.seq})
USING INDEX SEEK last:_Commit(seq)
SET clock.at = last.at
