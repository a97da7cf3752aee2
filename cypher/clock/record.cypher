// Records a commit.
// Parameters: $commit
CREATE (commit:_Commit)
SET commit = $commit
