// What the database holds: our clock, a graph of mcp-temporal-knowledge, or neither.
OPTIONAL MATCH (clock:_Store)
RETURN clock IS NOT NULL AS exists, clock.format AS format,
  CASE WHEN clock IS NULL THEN
    EXISTS { (domain:Domain WHERE domain.t_created IS NOT NULL) }
    OR EXISTS { (session:Session WHERE session.session_id IS NOT NULL AND session.purpose IS NOT NULL) }
    OR EXISTS { (run:Run WHERE run.run_id IS NOT NULL AND run.purpose IS NOT NULL) }
  END AS legacy
