package rest

import (
	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

func searchOperations(t table) {
	t.add("search/issues-and-pull-requests", anyone, searchIssues)
}

type foundIssue struct {
	*Issue
	// Body replaces the issue's, as a result has none rather than a null one.
	Body  string  `json:"body,omitempty"`
	Score float64 `json:"score"`
}

func searchIssues(c *call) error {
	if number, size := c.paging(); (number-1)*size >= forge.MaxSearchResults {
		err := forge.Refuse(forge.KindInvalid, "search-too-deep", "Only the first 1000 search results are available")
		err.Docs = contract.DocsRoot + "v3/search/"
		return err
	}
	found, err := c.Forge.SearchIssues(c.Caller, c.arg("q"), c.arg("sort"), c.arg("sort") != "" && c.arg("order") == "asc")
	if err != nil {
		return err
	}
	items := each(page(c, found[:min(len(found), forge.MaxSearchResults)]), func(i *forge.Issue) foundIssue { return foundIssue{c.Issue(i), i.Body, 1} })
	return c.ok(struct {
		TotalCount int          `json:"total_count"`
		Incomplete bool         `json:"incomplete_results"`
		Items      []foundIssue `json:"items"`
		SearchType string       `json:"search_type"`
	}{len(found), false, items, "lexical"})
}
