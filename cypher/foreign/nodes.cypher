// Another application's nodes of one label. Properties are pairs, so that vectors stay behind.
// Parameters: $label
MATCH (node)
WHERE $label IN labels(node)
RETURN labels(node) AS labels,
  [key IN keys(node) WHERE NOT key ENDS WITH 'embedding' | [key, node[key]]] AS properties
