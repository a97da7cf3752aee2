// Whether a row is in force at ($valid_at, $known_at).
// Arguments: row
(@believed(<row>) AND @valid(<row>, $valid_at))
