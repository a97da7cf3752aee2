// Microseconds since 1970 as a datetime. The driver encodes integers far faster.
// Arguments: micros
CASE
  WHEN <micros> >= 0 THEN datetime.fromepoch(<micros> / 1000000, <micros> % 1000000 * 1000)
  WHEN <micros> < 0
    THEN datetime.fromepoch((<micros> + 1) / 1000000 - 1, ((<micros> + 1) % 1000000 + 999999) * 1000)
END
