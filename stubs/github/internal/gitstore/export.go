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
		if len(commit.Parents) < 2 {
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
	revisions := ids[len(ids)-1] + "\n"
	inRange := map[string]bool{}
	for _, commit := range commits {
		for _, parent := range commit.Parents {
			if !inRange[parent] {
				revisions += "^" + parent + "\n"
			}
		}
		inRange[commit.ID] = true
		revisions += commit.ID + "\n"
	}
	return s.output(strings.NewReader(revisions), append(args, "--stdin")...)
}

// Archive writes a commit's files, inside a folder, in the format "tar.gz" or "zip".
func (s *Store) Archive(ctx context.Context, w io.Writer, commit, format, folder string) error {
	cmd, err := s.git(ctx, "archive", "-1", "--format="+format, "--prefix="+folder+"/", commit)
	if err != nil {
		return err
	}
	return run(cmd, w)
}
