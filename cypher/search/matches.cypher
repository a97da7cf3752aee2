// The best matches in a full-text index that the snapshot can see, best first. A match is a
// version, or a name that its entity took after it was created.
// Parameters: $index, $query, $domain_id, $types, $include_ended, $limit, $valid_at, $known_at
CALL db.index.fulltext.queryNodes($index, $query) YIELD node, score
WHERE ($domain_id IS NULL OR node.domain_id = $domain_id) AND CASE
  WHEN node:EntityVersion THEN EXISTS { (node)<-[row:HAS_STATE WHERE @shown(row, node)]-() }
  ELSE @believed(node) AND EXISTS {
    MATCH (:Entity {id: node.entity_id})-[row:HAS_STATE]->(version) WHERE @shown(row, version)
  }
END
WITH node, score LIMIT $limit
WITH node.entity_id AS id, node.version AS number, score
@view(id)
RETURN collect([view, number, score]) AS matches
