// Every property of a state, a connection's row or a name, with its times in microseconds.
// Arguments: row
<row> {
  .*, valid_from: @instant(<row>.valid_from), valid_to: @instant(<row>.valid_to),
  tx_from: @instant(<row>.tx_from), tx_to: @instant(<row>.tx_to),
  t_created: @instant(<row>.t_created), at: @instant(<row>.at)
}
