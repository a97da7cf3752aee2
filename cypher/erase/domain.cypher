// Deletes a domain that has no entities left, and its sessions.
// Parameters: $domain
MATCH (domain:Domain {name: $domain})
CALL (domain) {
  MATCH (domain)-[:HAS_SESSION]->(session)
  DETACH DELETE session
}
DETACH DELETE domain
