// Whether a row was appended or closed after $since and by $until.
// Arguments: row
($since < <row>.tx_from <= $until OR $since < <row>.tx_to <= $until)
