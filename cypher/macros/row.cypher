// The two clocks of a row. What happened to it after $known_at is left out.
// Arguments: row
[
  elementId(<row>), @micros(<row>.valid_from), @micros(<row>.valid_to), @micros(<row>.tx_from),
  CASE WHEN <row>.tx_to <= $known_at
    THEN [@micros(<row>.tx_to), <row>.closed_reason, <row>.closed_note]
  END
]
