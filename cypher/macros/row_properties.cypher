// The inverse of @row_fields.
// Arguments: row
<row> {
  .*, valid_from: @datetime(<row>.valid_from), valid_to: @datetime(<row>.valid_to),
  tx_from: @datetime(<row>.tx_from), tx_to: @datetime(<row>.tx_to),
  t_created: @datetime(<row>.t_created), at: @datetime(<row>.at)
}
