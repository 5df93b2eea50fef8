package rest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
)

const (
	// filesPerAnswer is the most files in a comparison, and in one page of a commit.
	filesPerAnswer     = 300
	maxComparedCommits = 250
)

func commitOperations(t table) {
	t.add("repos/list-commits", forge.NeedContentsRead, listCommits)
	t.add("repos/get-commit", forge.NeedContentsRead, on(commitAt("ref"), getCommit))
	t.add("repos/list-pull-requests-associated-with-commit", forge.NeedPullsRead, on(commitAt("commit_sha"), func(c *call, commit *gitstore.Commit) error {
		return list(c, c.repo.PullsWith(commit.ID), c.SimplePull)
	}))
	t.add("repos/compare-commits-with-basehead", forge.NeedContentsRead, compare)
	t.add("repos/list-contributors", forge.NeedMetadata, listContributors)
}

// commitAt finds the commit that a parameter of the path names.
func commitAt(param string) finder[*gitstore.Commit] {
	return func(c *call) (*gitstore.Commit, error) {
		if commit := c.repo.CommitAt(c.param(param)); commit != nil {
			return commit, nil
		}
		return nil, cmp.Or[error](c.repo.RequireCommits(), forge.Refuse(forge.KindInvalid, "commit-missing", "No commit found for SHA: "+c.param(param)))
	}
}

func listCommits(c *call) error {
	if err := c.repo.RequireCommits(); err != nil {
		return err
	}
	head := c.repo.CommitAt(c.arg("sha"))
	if head == nil {
		return c.repo.NoBranch(forge.NotFound(""), c.arg("sha"))
	}
	since, until, author, committer := c.timeArg("since"), c.timeArg("until"), c.arg("author"), c.arg("committer")
	var commits []*gitstore.Commit
	for commit, err := range c.repo.Objects.Log(head.ID, strings.Trim(c.arg("path"), "/")) {
		if err != nil {
			return err
		}
		when := commit.Committer.When
		if when.Before(since) {
			break
		}
		if (until.IsZero() || !when.After(until)) && c.isBy(author, commit.Author) && c.isBy(committer, commit.Committer) {
			commits = append(commits, commit)
		}
	}
	return list(c, commits, c.commit)
}

// isBy reports whether a signature is of a login or address. Anybody's is of the empty one.
func (c *call) isBy(who string, signature gitstore.Signature) bool {
	if who == "" || strings.EqualFold(who, signature.Email) {
		return true
	}
	account := c.Forge.Account(who)
	return account != nil && account == c.Forge.AccountByEmail(signature.Email)
}

func getCommit(c *call, commit *gitstore.Commit) error {
	format := c.media()
	if format == "sha" {
		c.reply.etag = `"` + commit.ID + `"`
		return c.text(format, commit.ID)
	}
	diff, err := c.repo.Objects.Diff(commit.FirstParent(), commit.ID)
	if err != nil {
		return err
	}
	if format == "diff" || format == "patch" {
		return c.answerChange(format, diff, []*gitstore.Commit{commit})
	}
	files := firstOf(diff.Files, forge.MaxPullFiles)
	from, to := c.windowOf(len(files), filesPerAnswer)
	type stats struct {
		Total     int `json:"total"`
		Additions int `json:"additions"`
		Deletions int `json:"deletions"`
	}
	return c.ok(struct {
		Commit
		Stats stats  `json:"stats"`
		Files []File `json:"files"`
	}{c.commit(commit), stats{diff.Additions + diff.Deletions, diff.Additions, diff.Deletions}, c.files(c.repo, files[from:to], commit.FirstParent(), commit.ID)})
}

// changeText returns a change in the format "diff" or "patch".
func changeText(repo *forge.Repo, format string, diff *gitstore.Diff, commits []*gitstore.Commit) (string, error) {
	if format == "diff" {
		return diff.Text, nil
	}
	return repo.Objects.FormatPatch(commits)
}

func (c *call) answerChange(format string, diff *gitstore.Diff, commits []*gitstore.Commit) error {
	text, err := changeText(c.repo, format, diff, commits)
	return cmp.Or(err, c.text(format, text))
}

type contributor struct {
	*User
	Email         string `json:"email,omitempty"`
	Name          string `json:"name,omitempty"`
	Type          string `json:"type"`
	Contributions int    `json:"contributions"`
}

func listContributors(c *call) error {
	head := c.repo.CommitAt("")
	if head == nil {
		return c.noContent()
	}
	anonymous := c.arg("anon") == "1" || c.arg("anon") == "true"
	var contributors []*contributor
	byKey := map[string]*contributor{}
	for commit, err := range c.repo.Objects.Log(head.ID, "") {
		if err != nil {
			return err
		}
		key, found := strings.ToLower(commit.Author.Email), contributor{Email: commit.Author.Email, Name: commit.Author.Name, Type: "Anonymous"}
		if account := c.Forge.AccountByEmail(key); account != nil {
			key, found = account.Login, contributor{User: c.User(account), Type: account.Type}
		} else if !anonymous {
			continue
		}
		if byKey[key] == nil {
			byKey[key], contributors = &found, append(contributors, &found)
		}
		byKey[key].Contributions++
	}
	slices.SortStableFunc(contributors, func(a, b *contributor) int { return b.Contributions - a.Contributions })
	return list(c, contributors, func(found *contributor) *contributor { return found })
}
