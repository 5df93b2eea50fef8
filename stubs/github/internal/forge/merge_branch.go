package forge

import (
	"cmp"
	"errors"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
)

// MergeBranch merges a ref into a branch, and returns the merge commit, or "" if there was nothing to merge.
func (f *Forge) MergeBranch(c *Caller, repo *Repo, base, head, message string) (string, error) {
	base = strings.TrimPrefix(base, BranchPrefix)
	ours, hasBase := repo.BranchHead(base)
	theirs, hasHead := repo.ResolveCommit(head)
	switch err := c.Require(repo, NeedContentsWrite, RoleWrite); {
	case err != nil:
		return "", err
	case !hasBase:
		return "", repo.NoBranch(Refuse(KindNotFound, "branch-missing", "Base does not exist"), base)
	case !hasHead:
		return "", repo.NoBranch(Refuse(KindNotFound, "branch-missing", "Head does not exist"), head)
	}
	if merged, err := repo.Objects.IsAncestor(theirs, ours); merged || err != nil {
		return "", err
	}
	sha, err := f.mergeCommit(c, repo, ours, theirs, cmp.Or(message, "Merge "+head+" into "+base))
	if errors.Is(err, gitstore.ErrConflict) {
		return "", Refuse(KindConflict, "merge-conflict", "Merge conflict")
	} else if err != nil {
		return "", err
	}
	return sha, f.moveChecked(c, repo, BranchPrefix+base, sha, protectedAs(KindConflict, ""))
}

// mergeCommit stores the caller's merge of two commits, or returns gitstore.ErrConflict.
func (f *Forge) mergeCommit(c *Caller, repo *Repo, ours, theirs, message string) (string, error) {
	tree, err := repo.Objects.Merge(ours, theirs)
	if err != nil {
		return "", err
	}
	return f.commitAsGitHub(c, repo, c.Account, tree, message, ours, theirs), nil
}

// The ways in which SyncFork brings a branch up to date.
const (
	SyncNone        = "none"
	SyncFastForward = "fast-forward"
	SyncMerge       = "merge"
)

// SyncFork brings in the parent's branch of the same name, or else its default branch. It returns
// how, and that branch as owner:name.
func (f *Forge) SyncFork(c *Caller, repo *Repo, branch string) (how, upstream string, err error) {
	ours, exists := repo.BranchHead(branch)
	switch err := c.Require(repo, NeedContentsWrite, RoleWrite); {
	case err != nil:
		return "", "", err
	case repo.Parent == nil || repo.Parent.IsEmpty():
		return "", "", refError("not-a-fork", "This branch can't be synced").Because("%s has no upstream", repo.FullName())
	case !exists:
		return "", "", repo.BranchNotFound(branch)
	}
	source := branch
	if _, ok := repo.Parent.BranchHead(branch); !ok {
		source = repo.Parent.DefaultBranch
	}
	to, _ := repo.Parent.BranchHead(source)
	how, upstream = SyncFastForward, repo.Parent.Owner.Login+":"+source
	comparison, err := repo.Objects.Compare(ours, to)
	if err != nil || len(comparison.Ahead) == 0 {
		return SyncNone, upstream, err
	}
	if comparison.Behind > 0 {
		how = SyncMerge
		if to, err = f.mergeCommit(c, repo, ours, to, "Merge branch '"+upstream+"' into "+branch); errors.Is(err, gitstore.ErrConflict) {
			return "", "", Refuse(KindConflict, "merge-conflict", "There are merge conflicts")
		} else if err != nil {
			return "", "", err
		}
	}
	return how, upstream, f.moveChecked(c, repo, BranchPrefix+branch, to, protectedAs(KindInvalid, ""))
}
