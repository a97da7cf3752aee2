// Whether an instant lies in a row's valid time.
// Arguments: row, instant
(coalesce(<row>.valid_from <= <instant>, true) AND coalesce(<instant> < <row>.valid_to, true))
