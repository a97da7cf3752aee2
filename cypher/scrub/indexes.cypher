// The statements that make every index again, other than those that Neo4j makes itself.
SHOW INDEXES YIELD createStatement, type, owningConstraint
WHERE type <> 'LOOKUP' AND owningConstraint IS NULL
RETURN createStatement AS text
