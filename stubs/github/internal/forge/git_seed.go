package forge

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
)

// firstCommitTime is 2024-01-01, the date of a world's root commits.
const firstCommitTime = 1_704_067_200

// dateAfter is a minute after the latest of some commits. It keeps the clock out of commit ids.
func (r *Repo) dateAfter(parents ...string) time.Time {
	var seconds int64 = firstCommitTime
	for _, sha := range parents {
		if commit, err := r.Objects.Commit(sha); err == nil {
			seconds = max(seconds, commit.Committer.When.Unix()+60)
		}
	}
	return time.Unix(seconds, 0).UTC()
}

// seedBranches makes the world's commits.
func (f *Forge) seedBranches(repo *Repo, from *fixtures.Repo) error {
	if from.ClonePath != "" {
		if err := repo.importClone(from.ClonePath); err != nil {
			return fmt.Errorf("clone %s: %w", from.Clone, err)
		}
	}
	for _, branch := range from.Branches {
		if err := f.seedBranch(repo, branch); err != nil {
			return fmt.Errorf("branch %s: %w", branch.Name, err)
		}
	}
	for _, tag := range from.Tags {
		sha, ok := repo.BranchHead(tag.Branch)
		if !ok {
			return fmt.Errorf("tag %s: %w", tag.Name, repo.BranchNotFound(tag.Branch))
		}
		if err := repo.checkNewRef(TagPrefix + tag.Name); err != nil {
			return fmt.Errorf("tag %s: %w", tag.Name, err)
		}
		repo.refs[TagPrefix+tag.Name] = sha
	}
	return nil
}

// importClone takes main or master as the default branch, else the one that the clone has checked out.
// A detached HEAD, as CI leaves it, stands for the default branch if the clone has neither.
func (r *Repo) importClone(path string) error {
	view, err := r.Objects.Import(path)
	if err != nil {
		return err
	}
	for _, ref := range view.Refs {
		r.refs[ref.Name] = ref.ID
	}
	detached := r.refs["HEAD"]
	delete(r.refs, "HEAD")
	for _, name := range []string{BranchPrefix + "main", BranchPrefix + "master", view.Head} {
		if r.refs[name] != "" {
			r.DefaultBranch = strings.TrimPrefix(name, BranchPrefix)
			return nil
		}
	}
	r.DefaultBranch, r.refs[BranchPrefix+"main"] = "main", detached
	return nil
}

func (f *Forge) seedBranch(repo *Repo, branch fixtures.Branch) (err error) {
	sha, exists := repo.BranchHead(branch.Name)
	if !exists {
		if err := repo.checkNewRef(BranchPrefix + branch.Name); err != nil {
			return err
		}
	}
	if branch.From != "" {
		if _, ok := repo.BranchHead(branch.From); !ok {
			return repo.BranchNotFound(branch.From)
		}
		var ok bool
		if sha, ok = repo.ResolveCommit(fmt.Sprintf("%s%s~%d", BranchPrefix, branch.From, branch.Back)); !ok {
			return fmt.Errorf("%s has fewer than %d commits before its head", branch.From, branch.Back)
		}
	}
	history := branch.History()
	if sha == "" && len(history) == 0 {
		history = []fixtures.Commit{branch.Commit} // a branch needs a commit, if only an empty one
	}
	for _, commit := range history {
		if commit.Message == "" {
			if commit.Message = "Update " + branch.Name; sha == "" {
				commit.Message = "Initial commit"
			}
		}
		if sha, err = repo.commitFixture(sha, cmp.Or(f.Account(commit.Author), f.Accounts[0]), commit); err != nil {
			return err
		}
	}
	repo.refs[BranchPrefix+branch.Name] = sha
	return nil
}

// commitFixture writes a commit on top of a parent, which may be empty.
func (r *Repo) commitFixture(parent string, author *Account, from fixtures.Commit) (string, error) {
	tree, err := r.Objects.TreeOf(parent)
	if err != nil {
		return "", err
	}
	var removed, added []gitstore.Entry
	for _, rename := range from.Rename {
		entry, err := r.Objects.Lookup(tree, rename.From)
		if err != nil {
			return "", fmt.Errorf("rename %q: %w", rename.From, err)
		}
		entry.Path = rename.To
		removed, added = append(removed, gitstore.Entry{Path: rename.From}), append(added, entry)
	}
	for _, path := range from.Delete {
		removed = append(removed, gitstore.Entry{Path: strings.TrimSuffix(path, "/")})
	}
	for _, file := range from.Files {
		added = append(added, gitstore.Entry{Path: file.Path, Mode: gitstore.ModeOf(file.Mode), ID: r.Objects.WriteBlob(file.Data)})
	}
	for _, changes := range [][]gitstore.Entry{removed, added} {
		if tree, err = r.Objects.Edit(tree, changes); err != nil {
			return "", err
		}
	}
	signature := author.signature(r.dateAfter(parent))
	commit := gitstore.Commit{Tree: tree, Author: signature, Committer: signature, Message: strings.TrimRight(from.Message, "\n") + "\n"}
	if parent != "" {
		commit.Parents = []string{parent}
	}
	return r.Objects.WriteCommit(commit), nil
}

// seedPull opens a pull request, with its reviewers and reviews. The caller adds labels, comments and state.
func (f *Forge) seedPull(c *Caller, repo *Repo, from *fixtures.Pull) (*Issue, error) {
	pull, err := f.CreatePull(c, repo, NewPull{Title: from.Title, Body: from.Body, Head: from.Head, Base: cmp.Or(from.Base, repo.DefaultBranch), Draft: from.Draft})
	if err != nil {
		return nil, err
	}
	for _, review := range from.Reviews {
		draft := NewReview{Event: review.Event, Body: review.Body}
		for _, comment := range review.Comments {
			draft.Comments = append(draft.Comments, NewThread{Path: comment.Path, Line: Some(comment.Line), Side: comment.Side, Body: comment.Body})
		}
		if _, err := f.CreateReview(seeder(f.Account(review.Author)), pull, draft); err != nil {
			return nil, fmt.Errorf("review by %s: %w", review.Author, err)
		}
	}
	return pull.Issue, f.RequestReviewers(c, pull, Reviewers{Users: from.Reviewers})
}

// seedMerge merges a pull request of the world.
func (f *Forge) seedMerge(c *Caller, pull *Pull) error { return f.MergePull(c, pull, MergeOptions{}) }
