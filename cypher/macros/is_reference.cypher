// Whether a node is of mcp-temporal-knowledge 0.6 or 0.7. Other applications use the same labels,
// and a company can have a name and a domain too.
// Arguments: node
(
  <node>:Domain AND <node>.name IS :: STRING NOT NULL
    AND (<node>.t_created IS NOT NULL OR EXISTS { (<node>)-[:HAS_SESSION|HAS_RUN]->({domain: <node>.name}) })
  OR <node>:Session|Run AND coalesce(<node>.session_id, <node>.run_id) IS NOT NULL
    AND <node>.purpose IS NOT NULL AND <node>.domain IS :: STRING NOT NULL
  OR <node>:Actor|Structure|Artifact|Event|Insight|Pattern|Challenge|Solution|Lesson|Rationale
      |Person|Organization|System|Process|Configuration|Gotcha|Change|Dependency
    AND <node>.name IS :: STRING NOT NULL AND <node>.domain IS :: STRING NOT NULL
    AND (
      <node>.t_created IS NOT NULL OR <node>.ont_type IS NOT NULL
      OR EXISTS { (<node>)<-[:DISCOVERED]-(writer WHERE writer.purpose IS NOT NULL) }
    )
)
