package rest

// gitOperations adds branches, contents, git data, commits, pulls and reviews.
func gitOperations(table) {}
