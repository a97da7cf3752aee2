// A domain's latest sessions, newest first; only those of one user, if $user is given.
// Parameters: $domain, $user, $limit, $known_at
MATCH (session:Session {domain: $domain})
USING INDEX SEEK session:Session(domain, timestamp)
WHERE session.timestamp <= $known_at AND NOT session.implicit
  AND ($user IS NULL OR session.user = $user)
WITH session ORDER BY session.domain DESC, session.timestamp DESC LIMIT $limit
MATCH (domain:Domain)-[:HAS_SESSION]->(session)
RETURN @session(session, domain) AS session
