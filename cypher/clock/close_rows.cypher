// Closes rows of states and connections: the one change that a row ever sees.
// Parameters: $rows
UNWIND $rows AS closing
MATCH ()-[row]->()
WHERE elementId(row) = closing.handle
SET row.tx_to = closing.tx_to, row.closed_reason = closing.reason, row.closed_note = closing.note
