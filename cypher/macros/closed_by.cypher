// When a row was closed, in microseconds; the highest integer if it was still open at $until.
// Arguments: row
CASE WHEN <row>.tx_to <= $until THEN @micros(<row>.tx_to) ELSE 9223372036854775807 END
