// The clock, and the last published commit at or before an instant.
// Parameters: $instant
MATCH (clock:_Store)
WITH clock, CASE WHEN clock.at < $instant THEN clock.at ELSE $instant END AS bound
OPTIONAL CALL (bound) {
  MATCH (last:_Commit)
  USING INDEX SEEK last:_Commit(at)
  WHERE last.at <= bound
  RETURN last ORDER BY last.at DESC LIMIT 1
}
RETURN clock.format AS format, clock.epoch AS epoch, @micros(clock.at) AS published,
  last.seq AS seq, @micros(last.at) AS at, last.last_id AS last_id
