// Whether a node is part of the store. Other applications use some of the same labels.
// Arguments: node
CASE
  WHEN <node>:Entity THEN <node>.id IS :: INTEGER NOT NULL AND <node>.ont_type IS NOT NULL
    OR EXISTS { (<node>)-[:HAS_STATE]->(:EntityVersion) }
  WHEN <node>:Domain THEN <node>.id IS :: INTEGER NOT NULL AND <node>.t_created IS NOT NULL
  WHEN <node>:Session THEN <node>.session_id IS NOT NULL AND <node>.purpose IS NOT NULL
  WHEN <node>:EntityVersion THEN <node>.entity_id IS NOT NULL
  ELSE <node>:_Store|_Commit|_Name|_Answer|_Legacy|_Projection
END
