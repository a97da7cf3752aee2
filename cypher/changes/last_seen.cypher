// The time of a session's last commit, and how many later commits wrote connections in its domain.
// Parameters: $session_id, $domain_id, $started_at, $known_at
MATCH (commit:_Commit)
USING INDEX SEEK commit:_Commit(at)
WHERE $started_at <= commit.at <= $known_at AND $domain_id IN commit.domains
WITH max(CASE WHEN commit.session_id = $session_id THEN commit.at END) AS last,
  collect(CASE WHEN commit.connects THEN commit.at END) AS connecting
WITH coalesce(last, $started_at) AS last, connecting
RETURN @micros(last) AS at, size([at IN connecting WHERE at > last]) AS connection_writes
