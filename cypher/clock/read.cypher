// The clock, and the last published commit.
MATCH (clock:_Store)
OPTIONAL MATCH (last:_Commit {at: clock.at})
USING INDEX SEEK last:_Commit(at)
RETURN clock.format AS format, clock.epoch AS epoch, @micros(clock.at) AS published,
  last.seq AS seq, @micros(last.at) AS at, last.last_id AS last_id
