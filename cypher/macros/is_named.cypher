// Whether a version's name was chosen by someone. model/names.py generates the others.
// Arguments: version
(NOT <version>.name =~ '[^ ]*#[0-9a-f]{6}')
