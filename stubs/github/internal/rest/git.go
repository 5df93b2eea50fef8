package rest

import "github.com/forgerig/forgerig/stubs/github/internal/forge"

// needFiles is what GitHub documents for a write that may touch a workflow.
const needFiles forge.Need = "contents=write; contents=write,workflows=write"

// gitOperations adds branches, contents, git data, commits, pulls and reviews.
func gitOperations(t table) {
	for _, add := range []func(table){
		branchOperations, refOperations, objectOperations, contentOperations, commitOperations, commitCommentOperations,
		pullOperations, mergeOperations, reviewOperations, reviewCommentOperations,
	} {
		add(t)
	}
}
