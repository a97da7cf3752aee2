// Whether the store has a commit of this time. One put back from an older backup may not.
// Parameters: $at
RETURN EXISTS { (:_Commit {at: $at}) } AS found
