// Whether a row was open at $known_at.
// Arguments: row
(<row>.tx_from <= $known_at AND coalesce($known_at < <row>.tx_to, true))
