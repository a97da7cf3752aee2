// The end of a row's valid time, in microseconds; the highest integer if it has none.
// Arguments: row
coalesce(@micros(<row>.valid_to), 9223372036854775807)
