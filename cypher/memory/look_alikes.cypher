// The entities behind the first matches of a keyword query, whatever their state.
// Parameters: $query, $limit
CALL db.index.fulltext.queryNodes('substrate_terms', $query, {limit: $limit}) YIELD node
RETURN collect(DISTINCT node.entity_id) AS ids
