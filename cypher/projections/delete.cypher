// Forgets a recipe, if there is one of this name.
// Parameters: $name
OPTIONAL MATCH (recipe:_Projection {name: $name})
DELETE recipe
RETURN recipe IS NOT NULL AS existed
