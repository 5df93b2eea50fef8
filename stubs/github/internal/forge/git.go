package forge

import (
	"maps"
	"time"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// gitState is embedded in Forge.
type gitState struct {
	// verified holds when GitHub signed each of the commits that it made itself.
	verified map[string]time.Time
	// autoMerges are the pull requests that wait to merge themselves.
	autoMerges []*Pull
	// everyRepo keeps deleted repositories too.
	everyRepo []*Repo
}

// repoGit is embedded in Repo.
type repoGit struct {
	// Objects is shared by a repository and all of its forks.
	Objects *gitstore.Store
	// Pulls, ReviewComments and CommitComments are in order of creation. Pending comments are left out.
	Pulls          []*Pull
	ReviewComments []*ReviewComment
	CommitComments []*CommitComment

	// refs is by full name. It lacks refs/pull/N/merge, which is computed on demand.
	refs map[string]string
	// proposals are the pull requests whose head branch is here, whichever repository they are in.
	proposals    []*Pull
	contributors map[*Account]bool
	written      clientWrites
	downloads    downloadTokens
}

func (f *Forge) openGit() error {
	f.verified = map[string]time.Time{}
	return nil
}

// Close releases the files that git storage has open.
func (f *Forge) Close() error {
	return f.Read(func() error {
		for _, repo := range f.everyRepo {
			repo.Objects.Close()
		}
		return nil
	})
}

// createGit gives a new repository its storage: empty, or with the branches and tags of its Parent.
func (f *Forge) createGit(repo *Repo) error {
	repo.refs, repo.contributors = map[string]string{}, map[*Account]bool{}
	repo.written.paths, f.everyRepo = map[string]string{}, append(f.everyRepo, repo)
	if repo.Parent == nil {
		repo.Objects = gitstore.New(f.config.Dir)
		return nil
	}
	repo.Objects = repo.Parent.Objects
	maps.Copy(repo.refs, repo.Parent.refs)
	maps.DeleteFunc(repo.refs, func(name, _ string) bool { return isPullRef(name) })
	return nil
}

// deleteGit closes the pull requests that come from a repository that is being deleted.
func (f *Forge) deleteGit(c *Caller, repo *Repo) {
	for _, pull := range lists.Where(repo.proposals, (*Pull).IsOpen) {
		if pull.Issue.Repo != repo {
			f.closePull(c, pull)
		}
	}
}

// hasContributor reports whether an account has had a pull request merged.
func (r *Repo) hasContributor(account *Account) bool { return r.contributors[account] }
