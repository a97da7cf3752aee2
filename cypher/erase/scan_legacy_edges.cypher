// What a migration set aside, where that may tell of an edge.
MATCH (legacy:_Legacy)
WHERE legacy.data CONTAINS '"edge":'
RETURN elementId(legacy) AS key, legacy.data AS data
