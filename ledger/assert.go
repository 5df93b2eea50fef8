package ledger

import (
	"fmt"
	"slices"
	"strings"
)

// maxShown is how many matches a failure lists.
const maxShown = 10

// AssertionError reports that the ledger does not hold what was asserted.
type AssertionError struct {
	Message string
	// Misses are the requests that came closest, when too few matched.
	Misses []Miss
}

func (e *AssertionError) Error() string { return e.Message }

// Failf returns an AssertionError whose message holds no secret.
func (l *Ledger) Failf(format string, args ...any) *AssertionError {
	return &AssertionError{Message: l.Secrets.Redact(fmt.Sprintf(format, args...))}
}

// Missf is Failf for a filter that matched too little. It adds the requests that came closest.
func (l *Ledger) Missf(f Filter, format string, args ...any) *AssertionError {
	misses := l.misses(f)
	failure := l.Failf("%s\n%s", fmt.Sprintf(format, args...), l.describe(f, misses))
	failure.Misses = misses
	return failure
}

// CheckHas returns an AssertionError unless some entry matches.
func (l *Ledger) CheckHas(f Filter) error {
	for range l.matching(f, 1) {
		return l.Err()
	}
	return l.Missf(f, "no request matches: %s", f)
}

// CheckCount returns an AssertionError unless exactly want entries match.
func (l *Ledger) CheckCount(want int, f Filter) error {
	found := slices.Collect(l.matching(f, 1))
	if len(found) == want {
		return l.Err()
	}
	message := fmt.Sprintf("want %s, found %d: %s", requests(want), len(found), f)
	if len(found) > 0 {
		message += "\nmatching:\n" + l.list(found)
	}
	if len(found) < want {
		return l.Missf(f, "%s", message)
	}
	return l.Failf("%s", message)
}

// CheckOrder returns an AssertionError unless the filters match in this order.
// Other entries may lie between.
func (l *Ledger) CheckOrder(filters ...Filter) error {
	last := 0
	for i, f := range filters {
		previous := last
		for seq := range l.matching(f, last+1) {
			last = seq
			break
		}
		if last != previous {
			continue
		}
		earlier := slices.Collect(l.matching(f, 1))
		if len(earlier) == 0 {
			return l.Missf(f, "step %d of the order matches no request: %s", i+1, f)
		}
		return l.Failf("step %d of the order does not come after step %d: %s\nstep %d is:\n%s\nstep %d matches only:\n%s",
			i+1, i, f, i, l.list([]int{last}), i+1, l.list(earlier))
	}
	return l.Err()
}

func (l *Ledger) list(seqs []int) string {
	var lines []string
	for _, seq := range seqs[:min(len(seqs), maxShown)] {
		e := l.Get(seq)
		lines = append(lines, fmt.Sprintf("  #%d %s", seq, e.Summary()))
	}
	if more := len(seqs) - maxShown; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	return strings.Join(lines, "\n")
}

func requests(n int) string {
	if n == 1 {
		return "1 request"
	}
	return fmt.Sprintf("%d requests", n)
}
