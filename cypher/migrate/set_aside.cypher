// Hides nodes from every server, and frees their labels and names for the new layout. Nothing is
// lost: they are deleted only once all of that is written.
// Parameters: $keys, $format
UNWIND $keys AS key
MATCH (node)
WHERE elementId(node) = key AND NOT node:_Outgoing AND @is_migrating(node)
WITH node, labels(node) AS labels
REMOVE node:$(labels)
SET node:_Outgoing, node._outgoing_labels = labels
