"""Moving knowledge into the store from files."""
