"""What was in force at one `valid_at` and `known_at`, in formats that other programs open."""
