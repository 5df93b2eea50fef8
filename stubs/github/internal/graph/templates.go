package graph

import (
	"path"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

type template struct {
	Filename string
	Body     *string
}

// templateFiles returns the default branch's files or folders of a name, in the places where GitHub looks.
func templateFiles(repo *forge.Repo, name string) (found []*treeEntry) {
	for _, dir := range []string{".github", "", "docs"} {
		if folder := entryAt(repo, repo.CommitAt(""), dir); folder != nil {
			entries, _ := repo.Objects.Tree(folder.ID) // none if it is a file
			for _, entry := range entries {
				if strings.EqualFold(strings.TrimSuffix(entry.Path, path.Ext(entry.Path)), name) {
					found = append(found, &treeEntry{entry, repo})
				}
			}
		}
	}
	return found
}

func (s *session) pullRequestTemplates(repo *forge.Repo) (any, error) {
	var templates []template
	for _, file := range templateFiles(repo, "pull_request_template") {
		if file.Mode.Kind() != gitstore.KindBlob {
			return nil, graphql.Unmodelled("a folder of pull request templates")
		}
		body, err := file.object().text()
		if err != nil {
			return nil, err
		}
		templates = append(templates, template{file.Path, body})
	}
	return templates, s.read(repo, forge.NeedContentsRead)
}

func defineTemplates(o repoObject) {
	o.Try("pullRequestTemplates", (*session).pullRequestTemplates)
	o.Try("issueTemplates", func(s *session, repo *forge.Repo) (any, error) {
		if templateFiles(repo, "issue_template") != nil {
			return nil, graphql.Unmodelled("Repository.issueTemplates in a repository that has some")
		}
		return []template{}, s.read(repo, forge.NeedContentsRead)
	})
}
