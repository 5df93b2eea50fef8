package gitstore

import (
	"io/fs"
	"strconv"
	"strings"
)

// Largest returns the largest of some objects. Many at once, git sizes them faster than reading would.
func (s *Store) Largest(ids []string) (id string, size int64, err error) {
	if len(ids) == 0 {
		return "", 0, nil
	}
	out, err := s.output(strings.NewReader(strings.Join(ids, "\n")), "cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)")
	for line := range strings.Lines(out) {
		candidate, digits, _ := strings.Cut(strings.TrimSpace(line), " ")
		if n, _ := strconv.ParseInt(digits, 10, 64); n > size {
			id, size = candidate, n
		}
	}
	return id, size, err
}

// PathsOf returns a path for each of the objects that the commits among them reach through new trees.
func (s *Store) PathsOf(ids []string) (map[string]string, error) {
	unplaced := make(map[string]bool, len(ids))
	for _, id := range ids {
		unplaced[id] = true
	}
	paths := map[string]string{}
	for _, id := range ids {
		if !s.Has(KindCommit, id) {
			continue
		}
		tree, err := s.TreeOf(id)
		if err != nil {
			return nil, err
		}
		err = s.Walk(tree, func(entry Entry) error {
			if !unplaced[entry.ID] {
				return fs.SkipDir
			}
			paths[entry.ID], unplaced[entry.ID] = entry.Path, false
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// Text returns the content of a blob, or a commit or tag as git stores it.
func (s *Store) Text(id string) (Kind, []byte, error) {
	found, err := s.load(id)
	return found.kind, found.data, err
}
