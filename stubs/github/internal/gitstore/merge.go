package gitstore

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// ErrConflict means that two changes cannot be merged.
var ErrConflict = errors.New("merge conflict")

// Merge returns the tree that merging two commits gives. Git runs only if both changed one file.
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
	// With no merge commit on one side there is only one merge base.
	if !slices.ContainsFunc(comparison.Ahead, (*Commit).IsMerge) {
		if tree, ok := s.mergeApart(comparison.MergeBase, ours, theirs); ok {
			return tree, nil
		}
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

// mergeApart merges commits that changed different files. It gives up on anything else, which
// covers each way in which a rename could matter: its source is then changed on both sides.
func (s *Store) mergeApart(base, ours, theirs string) (tree string, ok bool) {
	var roots [3]Entry
	for i, id := range []string{base, ours, theirs} {
		tree, err := s.TreeOf(id)
		if err != nil {
			return "", false
		}
		roots[i] = Entry{Mode: ModeDir, ID: tree}
	}
	merged, ok := s.mergeEntry(roots)
	return merged.ID, ok
}

// mergeEntry takes the base's version, ours and theirs. A missing one is the zero Entry.
func (s *Store) mergeEntry(versions [3]Entry) (Entry, bool) {
	switch base, ours, theirs := versions[0], versions[1], versions[2]; {
	case ours == base:
		return theirs, true
	case theirs == base:
		return ours, true
	}
	inside := map[string][3]Entry{}
	for i, version := range versions {
		entries, err := s.Tree(version.ID)
		if err != nil {
			return Entry{}, false
		}
		for _, entry := range entries {
			all := inside[entry.Path]
			all[i] = entry
			inside[entry.Path] = all
		}
	}
	var merged []Entry
	for _, all := range inside {
		entry, ok := s.mergeEntry(all)
		if !ok {
			return Entry{}, false
		}
		if entry.ID != "" {
			merged = append(merged, entry)
		}
	}
	id, err := s.writeTree(merged)
	return Entry{versions[0].Path, ModeDir, id}, err == nil && id != EmptyTree
}

// IsMerge reports whether the commit has several parents.
func (c *Commit) IsMerge() bool { return len(c.Parents) > 1 }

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
