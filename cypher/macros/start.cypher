// The start of a row's valid time, in microseconds; the lowest integer if it has none.
// Arguments: row
coalesce(@micros(<row>.valid_from), -9223372036854775808)
