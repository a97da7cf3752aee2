// Whether a search may show an entity in this state.
// Arguments: row, version
(@believed(<row>) AND ($include_ended OR @valid(<row>, $valid_at))
  AND ($types IS NULL OR any(
    label IN [<version>.type] + coalesce(<version>.sub_labels, []) WHERE label IN $types
  )))
