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

// ParseShard reads I/N. No text gives nil, which stands for the whole run.
func ParseShard(text string) (*Shard, error) {
	if text == "" {
		return nil, nil
	}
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

// Deal returns which of the scenarios are this shard's to run: all of them, if s is nil.
// They are dealt out in order of name, so that a slow folder is spread over the shards.
func (s *Shard) Deal(names []string) map[string]bool {
	holds := map[string]bool{}
	for i, name := range sortedSet(names) {
		holds[name] = s == nil || i%s.Count == s.Index-1
	}
	return holds
}

// Of returns the shard as its report holds it, given the scenarios of all the shards. It passes nil through.
func (s *Shard) Of(names []string) *Shard {
	if s == nil {
		return nil
	}
	names = sortedSet(names)
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", names))
	return &Shard{Index: s.Index, Count: s.Count, Suite: fmt.Sprintf("%x", digest[:8]), SuiteCases: len(names)}
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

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
