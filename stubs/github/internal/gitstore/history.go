package gitstore

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// generation is the length of the longest line of ancestors. Walks go by it and not by date,
// because commits made in one second, or with dates of a client's choosing, have no useful order.
func (s *Store) generation(id string) (int, error) {
	for stack := []string{id}; ; {
		if known, ok := s.generations.Load(id); ok {
			return known.(int), nil
		}
		top := len(stack) - 1
		commit, err := s.Commit(stack[top])
		if err != nil {
			return 0, err
		}
		highest := 0
		for _, parent := range commit.Parents {
			if known, ok := s.generations.Load(parent); ok {
				highest = max(highest, known.(int))
			} else {
				stack = append(stack, parent)
			}
		}
		if len(stack)-1 == top {
			s.generations.Store(commit.ID, highest+1)
			stack = stack[:top]
		}
	}
}

// Which of two commits another one is reachable from.
const (
	fromBase = 1 << iota
	fromHead
	fromBoth = fromBase | fromHead
)

// Comparison says how two commits are related.
type Comparison struct {
	// MergeBase is the best common ancestor, or empty if the histories are unrelated.
	MergeBase string
	// Ahead holds the commits that only head has, parents before children and otherwise by date.
	Ahead []*Commit
	// Behind counts the commits that only base has.
	Behind int
}

// Status says where head stands, in GitHub's words.
func (c Comparison) Status() string {
	switch ahead := len(c.Ahead) > 0; {
	case ahead && c.Behind > 0:
		return "diverged"
	case ahead:
		return "ahead"
	case c.Behind > 0:
		return "behind"
	}
	return "identical"
}

// Compare relates head to base.
func (s *Store) Compare(base, head string) (Comparison, error) {
	type queued struct {
		id         string
		generation int
	}
	var (
		result Comparison
		queue  []queued // the highest generation last
		sides  = map[string]int{}
	)
	mark := func(id string, side int) error {
		if sides[id] == 0 {
			generation, err := s.generation(id)
			if err != nil {
				return err
			}
			i, _ := slices.BinarySearchFunc(queue, generation, func(q queued, g int) int { return cmp.Compare(q.generation, g) })
			queue = slices.Insert(queue, i, queued{id, generation})
		}
		sides[id] |= side
		return nil
	}
	if err := cmp.Or(mark(base, fromBase), mark(head, fromHead)); err != nil {
		return result, err
	}
	unsettled := func(q queued) bool { return result.MergeBase == "" || sides[q.id] != fromBoth }
	for slices.ContainsFunc(queue, unsettled) {
		commit, err := s.Commit(queue[len(queue)-1].id)
		if err != nil {
			return result, err
		}
		queue = queue[:len(queue)-1]
		switch sides[commit.ID] {
		case fromHead:
			result.Ahead = append(result.Ahead, commit)
		case fromBase:
			result.Behind++
		default:
			result.MergeBase = cmp.Or(result.MergeBase, commit.ID)
		}
		for _, parent := range commit.Parents {
			if err := mark(parent, sides[commit.ID]); err != nil {
				return result, err
			}
		}
	}
	sortOldestFirst(result.Ahead)
	return result, nil
}

// sortOldestFirst orders commits, given children first, by date. None goes before its parents.
func sortOldestFirst(commits []*Commit) {
	slices.Reverse(commits)
	dates := make(map[string]int64, len(commits))
	for _, commit := range commits {
		date := commit.Committer.When.Unix()
		for _, parent := range commit.Parents {
			date = max(date, dates[parent])
		}
		dates[commit.ID] = date
	}
	slices.SortStableFunc(commits, func(a, b *Commit) int { return cmp.Compare(dates[a.ID], dates[b.ID]) })
}

// IsAncestor reports whether head is ancestor, or descends from it.
func (s *Store) IsAncestor(ancestor, head string) (bool, error) {
	comparison, err := s.Compare(ancestor, head)
	return err == nil && comparison.Behind == 0, err
}

// Log yields head and its ancestors as `git log` does, newest first. A path, which may be empty,
// leaves only the commits that change it.
func (s *Store) Log(head, path string) iter.Seq2[*Commit, error] {
	if path != "" {
		return s.logPath(head, path)
	}
	return func(yield func(*Commit, error) bool) {
		var queue []*Commit // the newest last
		seen := map[string]bool{}
		for next := []string{head}; ; {
			for _, id := range next {
				if seen[id] {
					continue
				}
				seen[id] = true
				commit, err := s.Commit(id)
				if err != nil {
					yield(nil, err)
					return
				}
				i, _ := slices.BinarySearchFunc(queue, commit, func(a, b *Commit) int { return a.Committer.When.Compare(b.Committer.When) })
				queue = slices.Insert(queue, i, commit)
			}
			if len(queue) == 0 || !yield(queue[len(queue)-1], nil) {
				return
			}
			next, queue = queue[len(queue)-1].Parents, queue[:len(queue)-1]
		}
	}
}

func (s *Store) logPath(head, path string) iter.Seq2[*Commit, error] {
	return func(yield func(*Commit, error) bool) {
		if !ValidPath(path) {
			return
		}
		ids, err := s.logs.get(head, path, func() (string, int, error) {
			out, err := s.output(nil, "--literal-pathspecs", "rev-list", head, "--", path)
			return out, len(out), err
		})
		if err != nil {
			yield(nil, err)
			return
		}
		for id := range strings.FieldsSeq(ids) {
			if !yield(s.Commit(id)) {
				return
			}
		}
	}
}
