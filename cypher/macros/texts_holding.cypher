// The [property, text] pairs of an element in which one of $words occurs, whatever the case.
// Arguments: element, keys
COLLECT {
  UNWIND <keys> AS key
  UNWIND <element>[key] AS text
  WITH key, toStringOrNull(text) AS text
  WHERE any(word IN $words WHERE toLower(normalize(text)) CONTAINS word)
  RETURN [key, text]
}
