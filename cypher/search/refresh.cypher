// Waits for the index of raw text to catch up with the commits.
CALL db.index.fulltext.awaitEventuallyConsistentIndexRefresh()
