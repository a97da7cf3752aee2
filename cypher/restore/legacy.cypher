// Puts back what a migration set aside.
// Parameters: $rows
UNWIND $rows AS row
CREATE (legacy:_Legacy)
SET legacy = row
