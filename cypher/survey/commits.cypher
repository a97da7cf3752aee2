// The commits after the one numbered $after, in order.
// Parameters: $after
MATCH (commit:_Commit)
USING INDEX SEEK commit:_Commit(seq)
WHERE commit.seq > $after
WITH commit ORDER BY commit.seq
RETURN commit {.*, at: @instant(commit.at)} AS commit
