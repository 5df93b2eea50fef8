package gitstore

import (
	"context"
	"io"
	"strings"
)

// FormatPatch returns commits as `git format-patch` mails them, in the order given and without merges.
func (s *Store) FormatPatch(commits []*Commit) (string, error) {
	var ids []string
	for _, commit := range commits {
		if !commit.IsMerge() {
			ids = append(ids, commit.ID)
		}
	}
	if len(ids) == 0 {
		return "", nil
	}
	args := []string{"format-patch", "--stdout", "--no-signature", "--find-renames", "--root"}
	if len(ids) == 1 {
		return s.output(nil, append(args, "-1", ids[0])...)
	}
	var revisions strings.Builder
	inRange := map[string]bool{}
	for _, commit := range commits {
		for _, parent := range commit.Parents {
			if !inRange[parent] {
				revisions.WriteString("^" + parent + "\n")
			}
		}
		inRange[commit.ID] = true
		revisions.WriteString(commit.ID + "\n")
	}
	return s.output(strings.NewReader(revisions.String()), append(args, "--stdin")...)
}

// Archive writes a commit's files, inside a folder, in the format "tar.gz" or "zip".
func (s *Store) Archive(ctx context.Context, w io.Writer, commit, format, folder string) error {
	cmd, err := s.git(ctx, "archive", "-1", "--format="+format, "--prefix="+folder+"/", commit)
	if err != nil {
		return err
	}
	return run(cmd, w)
}
