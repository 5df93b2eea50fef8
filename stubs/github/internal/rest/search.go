package rest

import (
	"path"

	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func searchOperations(t table) {
	t.add("search/issues-and-pull-requests", anyone, searchIssues)
	t.add("search/repos", anyone, searchBy((*forge.Forge).SearchRepos, foundRepo))
	t.add("search/commits", anyone, searchBy((*forge.Forge).SearchCommits, foundCommit))
	t.add("search/code", anyone, searchBy((*forge.Forge).SearchCode, foundFile))
}

// results answers with a page of what was found. Only a search of issues has a kind.
func results[T any](c *call, found []T, kind string, render func(*call, T) any) error {
	if number, size := c.paging(); (number-1)*size >= forge.MaxSearchResults {
		err := forge.Refuse(forge.KindInvalid, "search-too-deep", "Only the first 1000 search results are available")
		err.Docs = contract.DocsRoot + "v3/search/"
		return err
	}
	items := lists.Map(page(c, found[:min(len(found), forge.MaxSearchResults)]), func(item T) any { return render(c, item) })
	return c.ok(struct {
		TotalCount int    `json:"total_count"`
		Incomplete bool   `json:"incomplete_results"`
		Items      []any  `json:"items"`
		SearchType string `json:"search_type,omitempty"`
	}{len(found), false, items, kind})
}

func searchIssues(c *call) error {
	found, err := c.Forge.SearchIssues(c.Caller, c.arg("q"), c.arg("sort"), c.arg("sort") != "" && c.arg("order") == "asc")
	if err != nil {
		return err
	}
	return results(c, found, "lexical", foundIssue)
}

// searchBy makes the handler of a search that has one order.
func searchBy[T any](search func(*forge.Forge, *forge.Caller, string) ([]T, error), render func(*call, T) any) handler {
	return func(c *call) error {
		if c.arg("sort") != "" {
			return forge.Unmodelled("the parameter sort of %s", c.match.Op.ID)
		}
		found, err := search(c.Forge, c.Caller, c.arg("q"))
		if err != nil {
			return err
		}
		return results(c, found, "", render)
	}
}

func foundIssue(c *call, issue *forge.Issue) any {
	return struct {
		*Issue
		// Body replaces the issue's, as a result has none rather than a null one.
		Body  string  `json:"body,omitempty"`
		Score float64 `json:"score"`
	}{c.Issue(issue), issue.Body, 1}
}

func foundRepo(c *call, repo *forge.Repo) any {
	return struct {
		*Repo
		Score float64 `json:"score"`
	}{c.Repo(repo), 1}
}

func foundCommit(c *call, hit forge.Hit) any {
	return struct {
		Commit
		Repo  *Repo   `json:"repository"`
		Score float64 `json:"score"`
	}{c.Commit(hit.Repo, hit.Commit), c.Repo(hit.Repo), 1}
}

func foundFile(c *call, hit forge.Hit) any {
	file, self, at := hit.File, c.RepoURL(hit.Repo), escapePath(hit.File.Path)
	return struct {
		Name    string  `json:"name"`
		Path    string  `json:"path"`
		SHA     string  `json:"sha"`
		URL     string  `json:"url"`
		GitURL  string  `json:"git_url"`
		HTMLURL string  `json:"html_url"`
		Repo    *Repo   `json:"repository"`
		Score   float64 `json:"score"`
	}{
		path.Base(file.Path), file.Path, file.ID, self + "/contents/" + at + "?ref=" + hit.Commit.ID, self + "/git/blobs/" + file.ID,
		c.RepoPage(hit.Repo) + "/blob/" + hit.Commit.ID + "/" + at, c.Repo(hit.Repo), 1,
	}
}
