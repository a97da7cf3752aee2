// Whether a node is part of what a migration from $format reads. If that is null, only what it has
// already set aside is.
// Arguments: node
CASE
  WHEN <node>:_Outgoing THEN true
  WHEN <node>:_Incoming|_Store THEN false
  WHEN $format = 0 THEN @is_reference(<node>)
  WHEN $format > 0 THEN @is_ours(<node>)
END
