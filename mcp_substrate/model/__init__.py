"""Pure logic with no I/O: times, intervals, names, the ontology and errors."""
