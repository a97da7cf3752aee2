// Gives the store a new epoch, and drops the projections that this makes void.
// Parameters: $rows
UNWIND $rows AS epoch
MATCH (clock:_Store)
SET clock.epoch = epoch, clock.archive = null
WITH clock
MATCH (recipe:_Projection)
DELETE recipe
