// Gives a new element the properties of `row`, whose zoned datetimes are text under `times`.
// Arguments: element
SET <element> = row.values
FOREACH (key IN keys(row.times) | SET <element>[key] = datetime(row.times[key]))
