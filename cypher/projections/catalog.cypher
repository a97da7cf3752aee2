// The names in GDS's catalog. Yielding nothing else spares it from measuring each graph.
CALL gds.graph.list() YIELD graphName
RETURN collect(graphName) AS names
