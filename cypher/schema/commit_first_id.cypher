// Finds the commit that gave out an id.
CREATE INDEX substrate_commit_first_id IF NOT EXISTS
FOR (n:_Commit) ON (n.first_id)
