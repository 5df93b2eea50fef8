package gitstore

import (
	"fmt"
	"strings"
)

// Status says what happened to a file, in GitHub's words.
type Status string

// The statuses.
const (
	Added    Status = "added"
	Removed  Status = "removed"
	Modified Status = "modified"
	Renamed  Status = "renamed"
	Changed  Status = "changed" // a file became a link, or the like
)

// Diff is what `git diff` says of two trees.
type Diff struct {
	// Text is the unified diff.
	Text                 string
	Files                []*FileDiff
	Additions, Deletions int

	byPath map[string]*FileDiff
}

// FileDiff is one file of a diff. Old is zero for an added file, and New for a removed one.
type FileDiff struct {
	Status               Status
	Old, New             Entry
	Additions, Deletions int
	// Patch holds the hunks, with no header and no final newline. It is empty for a binary file.
	// Unlike in Diff.Text, hunks that lie one line apart are joined, as in GitHub's lists of files.
	Patch string
}

// Path returns the file's name after the change, or before it if the file is gone.
func (f *FileDiff) Path() string {
	if f.Status == Removed {
		return f.Old.Path
	}
	return f.New.Path
}

// File returns the file with that Path, or nil.
func (d *Diff) File(path string) *FileDiff { return d.byPath[path] }

// Diff compares the trees of two commits, finding renames. An empty from stands for no files.
func (s *Store) Diff(from, to string) (*Diff, error) {
	before, after, err := s.treesOf(from, to)
	if err != nil {
		return nil, err
	}
	if before == after {
		return &Diff{}, nil
	}
	return s.diffs.get(before, after, func() (*Diff, int, error) {
		out, err := s.output(nil, "diff-tree", "-r", "-z", "--raw", "--patch", "--find-renames", before, after)
		if err != nil {
			return nil, 0, err
		}
		diff, err := parseDiff(out)
		if err != nil {
			return nil, 0, err
		}
		for _, file := range diff.Files {
			if err := s.joinHunks(file); err != nil {
				return nil, 0, err
			}
		}
		return diff, len(out), nil
	})
}

func (s *Store) treesOf(a, b string) (treeA, treeB string, err error) {
	if treeA, err = s.TreeOf(a); err == nil {
		treeB, err = s.TreeOf(b)
	}
	return treeA, treeB, err
}

// TreeOf returns the id of a commit's tree, or the empty tree for the empty id.
func (s *Store) TreeOf(id string) (string, error) {
	if id == "" {
		return EmptyTree, nil
	}
	commit, err := s.Commit(id)
	if err != nil {
		return "", err
	}
	return commit.Tree, nil
}

// parseDiff reads raw records, each ended by NUL, and then a patch section for each.
func parseDiff(out string) (*Diff, error) {
	diff := &Diff{byPath: map[string]*FileDiff{}}
	for strings.HasPrefix(out, ":") {
		file, rest, err := parseRawRecord(out[1:])
		if err != nil {
			return nil, err
		}
		diff.Files, diff.byPath[file.Path()], out = append(diff.Files, file), file, rest
	}
	diff.Text = strings.TrimPrefix(out, "\x00")
	rest := diff.Text
	for _, file := range diff.Files {
		file.Patch, rest = cutHunks(rest)
		if file.Status == Changed { // git prints a removal and an addition
			var added string
			added, rest = cutHunks(rest)
			file.Patch = strings.Trim(file.Patch+"\n"+added, "\n")
		}
		file.Additions, file.Deletions = strings.Count(file.Patch, "\n+"), strings.Count(file.Patch, "\n-")
		diff.Additions += file.Additions
		diff.Deletions += file.Deletions
	}
	return diff, nil
}

func parseRawRecord(out string) (file *FileDiff, rest string, err error) {
	head, rest, _ := strings.Cut(out, "\x00")
	fields := strings.Fields(head)
	if len(fields) != 5 {
		return nil, "", fmt.Errorf("read git's diff: unknown record %q", head)
	}
	path, rest, _ := strings.Cut(rest, "\x00")
	file = &FileDiff{Status: Modified, Old: Entry{path, Mode(fields[0]), fields[2]}, New: Entry{path, Mode(fields[1]), fields[3]}}
	switch fields[4][0] {
	case 'A':
		file.Status, file.Old = Added, Entry{}
	case 'D':
		file.Status, file.New = Removed, Entry{}
	case 'T':
		file.Status = Changed
	case 'R':
		file.Status = Renamed
		file.New.Path, rest, _ = strings.Cut(rest, "\x00")
	}
	return file, rest, nil
}

// cutHunks takes one file's section off the front of a patch, and returns its hunks.
func cutHunks(text string) (hunks, rest string) {
	section := strings.TrimSuffix(text, "\n")
	if end := strings.Index(text, "\ndiff --git "); end >= 0 {
		section, rest = text[:end], text[end+1:]
	}
	if start := strings.Index(section, "\n@@ "); start >= 0 {
		hunks = section[start+1:]
	}
	return hunks, rest
}
