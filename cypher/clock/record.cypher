// Records a commit.
// Parameters: $rows
UNWIND $rows AS row
CREATE (commit:_Commit)
SET commit = row
