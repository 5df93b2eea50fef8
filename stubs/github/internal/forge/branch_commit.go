package forge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
)

// RuleStaleHead names the refusal of a commit on a branch that has moved.
const RuleStaleHead = "branch-moved"

// FileChange is a file to write, or the path of one to delete.
type FileChange struct {
	Path     string
	Contents []byte
}

// BranchCommit is several changes in one commit, on a branch that must still be at Head.
type BranchCommit struct {
	Ref, Head, Message   string
	Additions, Deletions []FileChange
}

// CommitOnBranch makes a commit that GitHub signs, and moves the branch to it.
func (f *Forge) CommitOnBranch(c *Caller, repo *Repo, from BranchCommit) error {
	head, _ := repo.Ref(from.Ref)
	switch err := c.Require(repo, NeedContentsWrite, RoleWrite); {
	case err != nil:
		return err
	case !strings.HasPrefix(from.Ref, BranchPrefix):
		return refError("branch-missing", "Ref must be a branch")
	case head != from.Head:
		return Refuse(KindConflict, RuleStaleHead, `Expected branch to point to "`+from.Head+`" but it did not.  Pull and try again.`).Because("it is at %s", head)
	}
	tree, err := repo.Objects.TreeOf(head)
	if err != nil {
		return err
	}
	items, err := repo.treeItems(tree, from)
	if err == nil && len(items) > 0 {
		tree, err = f.CreateTree(c, repo, tree, items)
	}
	if err != nil {
		return err
	}
	sha := f.commitAsGitHub(c, repo, c.Account, tree, from.Message, head)
	return f.moveChecked(c, repo, from.Ref, sha, protectedAs(KindInvalid, "protected branch '"+strings.TrimPrefix(from.Ref, BranchPrefix)+"' check failed:\n  "))
}

func (r *Repo) treeItems(tree string, from BranchCommit) (items []TreeItem, _ error) {
	seen := map[string]bool{}
	for i, change := range slices.Concat(from.Additions, from.Deletions) {
		before, _ := r.Objects.Lookup(tree, change.Path) // zero for a new file
		item := TreeItem{Path: change.Path, Mode: cmp.Or(before.Mode, gitstore.ModeFile)}
		switch {
		case seen[change.Path]:
			return nil, refError("path-repeated", "Paths must be unique across additions and deletions").Because("%s is there twice", change.Path)
		case i < len(from.Additions):
			item.Content = new(string(change.Contents))
		case before.ID == "":
			return nil, Refuse(KindNotFound, "path-missing", "A path was requested for deletion which does not exist as of commit oid `"+from.Head+"`").Because("the path is %s", change.Path)
		default:
			item.SHA.Set = true
		}
		items, seen[change.Path] = append(items, item), true
	}
	return items, nil
}
