// Records names and aliases.
// Parameters: $rows
UNWIND $rows AS row
CREATE (name:_Name)
SET name = row
