// An element's properties, but for those skipped, as [key, value]. A zoned datetime is
// [key, text, true], because the driver is slow to decode one.
// Arguments: element, skipped
[
  key IN keys(<element>) WHERE NOT key IN <skipped> | CASE
    WHEN <element>[key] IS :: ZONED DATETIME THEN [key, toString(<element>[key]), true]
    ELSE [key, <element>[key]]
  END
]
