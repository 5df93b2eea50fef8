package gitstore

import "io/fs"

// Largest returns the largest of some objects.
func (s *Store) Largest(ids []string) (largest string, most int64, err error) {
	for _, id := range ids {
		_, size, err := s.Stat(id)
		if err != nil {
			return "", 0, err
		}
		if size > most {
			largest, most = id, size
		}
	}
	return largest, most, nil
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
