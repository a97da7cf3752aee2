// Replaces the `data` of what a migration set aside. $rows are [element id, data].
// Parameters: $rows
UNWIND $rows AS row
MATCH (legacy) WHERE elementId(legacy) = row[0]
SET legacy.data = row[1]
