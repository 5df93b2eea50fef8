package forge

import (
	"errors"
	"time"

	"github.com/forgerig/forgerig/fixtures"
)

// gitState is embedded in Forge, and repoGit in Repo.
type (
	gitState struct{}
	repoGit  struct{}
)

// Pull is a pull request.
type Pull struct {
	Node
	Issue    *Issue
	Draft    bool
	MergedAt time.Time
}

var errNoGit = errors.New("git storage is not built yet")

// openGit prepares storage under f.config.Dir, without touching the disk.
func (f *Forge) openGit() error { return nil }

// Close ends the forge's git processes.
func (f *Forge) Close() error { return nil }

// createGit gives a new repository its storage: empty, or with the branches and tags of its Parent.
func (f *Forge) createGit(*Repo) error { return nil }

// deleteGit closes the pull requests that come from a repository that is being deleted.
func (f *Forge) deleteGit(*Caller, *Repo) {}

// seedBranches makes the world's commits. With from.ClonePath it also sets repo.DefaultBranch, unless Branches does.
func (f *Forge) seedBranches(*Repo, *fixtures.Repo) error { return nil }

// seedPull opens a pull request, with its reviewers and reviews. The caller adds labels, comments and state.
func (f *Forge) seedPull(c *Caller, repo *Repo, from *fixtures.Pull) (*Issue, error) {
	issue := f.addIssue(repo, c.Account, from.Title, from.Body)
	issue.Pull = &Pull{Issue: issue, Draft: from.Draft}
	issue.Pull.Node = f.newNode("PR", issue.Pull)
	return issue, nil
}

// seedMerge merges a pull request of the world.
func (f *Forge) seedMerge(*Caller, *Pull) error { return errNoGit }

// setPullState closes or reopens a pull request, through setState, or refuses to.
func (f *Forge) setPullState(c *Caller, pull *Pull, state string) error {
	f.setState(c, pull.Issue, state, "", "")
	return nil
}

// hasContributor reports whether an account has had a pull request merged.
func (r *Repo) hasContributor(*Account) bool { return false }

// BranchHead returns the commit that a branch is at.
func (r *Repo) BranchHead(string) (sha string, ok bool) { return "", false }

// ResolveCommit returns the commit that a branch, tag, heads/NAME, tags/NAME, full or short id names.
func (r *Repo) ResolveCommit(string) (sha string, ok bool) { return "", false }

// Push commits files on top of a branch as the caller, and returns the commit. It creates a branch
// that is missing, from the default branch, or with no parent in an empty repository.
func (f *Forge) Push(_ *Caller, _ *Repo, _, _ string, _ []fixtures.File) (sha string, err error) {
	return "", errNoGit
}

// createTag points a new lightweight tag at a commit.
func (f *Forge) createTag(_ *Caller, _ *Repo, _, _ string) error { return errNoGit }
