package rest

import (
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

type comparison struct {
	URL             string   `json:"url"`
	HTMLURL         string   `json:"html_url"`
	PermalinkURL    string   `json:"permalink_url"`
	DiffURL         string   `json:"diff_url"`
	PatchURL        string   `json:"patch_url"`
	BaseCommit      Commit   `json:"base_commit"`
	MergeBaseCommit Commit   `json:"merge_base_commit"`
	Status          string   `json:"status"`
	AheadBy         int      `json:"ahead_by"`
	BehindBy        int      `json:"behind_by"`
	TotalCommits    int      `json:"total_commits"`
	Commits         []Commit `json:"commits"`
	Files           []File   `json:"files,omitzero"`
}

// compared is two commits and what lies between them.
type compared struct {
	gitstore.Comparison
	base, head *gitstore.Commit
	diff       *gitstore.Diff
}

// compareRefs reads BASE...HEAD, where either may be in a fork. GitHub's API has no two-dot form.
func (v View) compareRefs(repo *forge.Repo, text string) (result compared, err error) {
	resolve := func(name string) *gitstore.Commit {
		if in, ref := v.Forge.SplitRef(v.Caller, repo, name); in != nil && ref != "" {
			return in.CommitAt(ref)
		}
		return nil
	}
	baseName, headName, found := strings.Cut(text, "...")
	if !found {
		baseName, headName = repo.DefaultBranch, text
	}
	if result.base, result.head = resolve(baseName), resolve(headName); result.base == nil || result.head == nil {
		return result, forge.NotFound("%q is not BASE...HEAD, with three dots between two commits of %s", text, repo.FullName())
	}
	if result.Comparison, err = repo.Objects.Compare(result.base.ID, result.head.ID); err != nil {
		return result, err
	}
	if result.MergeBase == "" {
		return result, forge.Refuse(forge.KindNotFound, "unrelated-histories", "No common ancestor between "+baseName+" and "+headName+".")
	}
	result.diff, err = repo.Objects.Diff(result.MergeBase, result.head.ID)
	return result, err
}

func compare(c *call) error {
	text := c.param("basehead")
	result, err := c.compareRefs(c.repo, text)
	if err != nil {
		return err
	}
	if format := c.media(); format == "diff" || format == "patch" {
		return c.answerChange(format, result.diff, result.Ahead)
	}
	commits := result.Ahead[max(len(result.Ahead)-maxComparedCommits, 0):]
	if c.query.Has("page") || c.query.Has("per_page") {
		commits = page(c, result.Ahead)
	}
	path, owner := "/compare/"+escapePath(text), c.repo.Owner.Login
	web := c.RepoPage(c.repo) + path
	wire := comparison{
		URL: c.RepoURL(c.repo) + path, HTMLURL: web, DiffURL: web + ".diff", PatchURL: web + ".patch",
		PermalinkURL: c.RepoPage(c.repo) + "/compare/" + owner + ":" + result.base.ID[:7] + "..." + owner + ":" + result.head.ID[:7],
		BaseCommit:   c.commit(result.base), MergeBaseCommit: c.commit(c.repo.CommitAt(result.MergeBase)), Commits: lists.Map(commits, c.commit),
		Status: result.Status(), AheadBy: len(result.Ahead), BehindBy: result.Behind, TotalCommits: len(result.Ahead),
	}
	if number, _ := c.paging(); number == 1 {
		wire.Files = c.files(c.repo, firstOf(result.diff.Files, filesPerAnswer), result.MergeBase, result.head.ID)
	}
	return c.ok(wire)
}
