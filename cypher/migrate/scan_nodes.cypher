// The nodes that a migration reads, as they were before it set any aside.
// Parameters: $format, $skipped
MATCH (node)
WHERE @is_migrating(node)
RETURN elementId(node) AS key, coalesce(node._outgoing_labels, labels(node)) AS labels,
  @pairs(node) AS properties
