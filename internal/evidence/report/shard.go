package report

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const maxShards = 10_000

// Shard is one part of a run that is split over several machines.
type Shard struct {
	Index int `json:"index"` // from 1
	Count int `json:"count"`
	// Suite identifies the scenarios that were split, and SuiteCases counts them.
	Suite      string `json:"suite"`
	SuiteCases int    `json:"suite_cases"`
}

// ParseShard reads I/N.
func ParseShard(text string) (*Shard, error) {
	index, count, _ := strings.Cut(strings.TrimSpace(text), "/")
	var s Shard
	var indexErr, countErr error
	s.Index, indexErr = strconv.Atoi(index)
	s.Count, countErr = strconv.Atoi(count)
	if indexErr != nil || countErr != nil {
		return nil, fmt.Errorf("the shard %q is not I/N, as in 2/4", text)
	}
	return &s, s.check()
}

func (s *Shard) check() error {
	if s.Index < 1 || s.Index > s.Count || s.Count > maxShards {
		return fmt.Errorf("there is no shard %s: I/N counts from 1 to N, and N is at most %d", s, maxShards)
	}
	return nil
}

func (s *Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// Select returns the items that are this shard's to run, and notes in s what they were taken from.
// They are dealt out in order of name, so that a slow folder is spread over the shards.
func Select[T any](s *Shard, items []T, name func(T) string) []T {
	sorted := slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return strings.Compare(name(a), name(b)) })
	digest := sha256.New()
	var mine []T
	for i, item := range sorted {
		fmt.Fprintf(digest, "%q", name(item))
		if i%s.Count == s.Index-1 {
			mine = append(mine, item)
		}
	}
	s.Suite, s.SuiteCases = fmt.Sprintf("%x", digest.Sum(nil)[:8]), len(items)
	return mine
}

// CheckWhole returns an error if the report covers only a part of its run.
func (r *Report) CheckWhole() error {
	if r.Shard != nil && r.Shard.Count > 1 {
		return fmt.Errorf("the report is only shard %s: join the shards with forgerig merge-reports first", r.Shard)
	}
	return nil
}

// Merge reads the report of every shard of a run, and returns the report of the whole run.
func Merge(paths []string) (*Report, error) {
	var first *Report
	var cases []Case
	found := map[int]string{}
	for _, path := range paths {
		r, err := Read(path)
		if err != nil {
			return nil, err
		}
		if first == nil {
			first = r
		}
		if err := r.checkSibling(first, paths[0], found); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		found[r.Shard.Index] = path
		cases = append(cases, r.Results...)
	}
	if first == nil {
		return nil, errors.New("there is no report to merge")
	}
	if absent := first.Shard.absent(found); len(absent) > 0 {
		return nil, fmt.Errorf("missing shard %s of %d", strings.Join(absent, ", "), first.Shard.Count)
	}
	merged := New(first.Pack, cases)
	if merged.Cases != first.Shard.SuiteCases {
		return nil, fmt.Errorf("the shards hold %d of the run's %d scenarios", merged.Cases, first.Shard.SuiteCases)
	}
	return merged, nil
}

func (r *Report) checkSibling(first *Report, firstPath string, found map[int]string) error {
	switch s := r.Shard; {
	case s == nil:
		return errors.New("the report is not a shard: it was written without --shard")
	case s.Count != first.Shard.Count:
		return fmt.Errorf("the report is shard %s, but %s is shard %s", s, firstPath, first.Shard)
	case s.Suite != first.Shard.Suite:
		return fmt.Errorf("the shard was cut from other scenarios than %s: give every shard the same paths and --run", firstPath)
	case found[s.Index] != "":
		return fmt.Errorf("shard %s is in %s already", s, found[s.Index])
	case r.Unlisted() > 0:
		return errors.New("the totals show a failure that no case accounts for")
	}
	return r.CheckStatuses()
}

func (s *Shard) absent(found map[int]string) []string {
	var absent []string
	for index := 1; index <= s.Count; index++ {
		if found[index] == "" {
			absent = append(absent, strconv.Itoa(index))
		}
	}
	return absent
}
