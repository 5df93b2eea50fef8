package gitstore

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// ErrConflict means that two changes cannot be merged.
var ErrConflict = errors.New("merge conflict")

// Merge returns the tree that merging two commits gives. Only a true merge runs git.
func (s *Store) Merge(ours, theirs string) (string, error) {
	comparison, err := s.Compare(ours, theirs)
	switch {
	case err != nil:
		return "", err
	case comparison.MergeBase == "":
		return "", ErrConflict
	case comparison.Behind == 0:
		return s.TreeOf(theirs)
	case len(comparison.Ahead) == 0:
		return s.TreeOf(ours)
	}
	tree, err := s.merges.get(ours, theirs, func() (string, int, error) {
		out, err := s.output(nil, "merge-tree", "--write-tree", "--no-messages", ours, theirs)
		tree, _, _ := strings.Cut(out, "\n")
		exit, failed := errors.AsType[*exec.ExitError](err)
		switch {
		case failed && exit.ExitCode() == 1 && IsID(tree):
			return "", len(tree), nil
		case err != nil:
			return "", 0, fmt.Errorf("merge, which needs git 2.38 or later: %w", err)
		}
		return tree, len(tree), nil
	})
	if err == nil && tree == "" {
		err = ErrConflict
	}
	return tree, err
}

// Pick returns the tree that results from making a commit's change on top of another tree.
func (s *Store) Pick(commit *Commit, onto string) (string, error) {
	before, err := s.TreeOf(commit.FirstParent())
	if err != nil || before == onto {
		return commit.Tree, err
	}
	// Before 2.40 git cannot be told the merge base, so both trees get a made-up common parent.
	nobody := Signature{Name: "merge"}
	wrap := func(tree string, parents ...string) string {
		return s.WriteCommit(Commit{Tree: tree, Parents: parents, Author: nobody, Committer: nobody})
	}
	base := wrap(before)
	return s.Merge(wrap(onto, base), wrap(commit.Tree, base))
}

// FirstParent returns the commit that this one's diff starts from, or "" for a root.
func (c *Commit) FirstParent() string {
	if len(c.Parents) == 0 {
		return ""
	}
	return c.Parents[0]
}
