// Package triage compares a run with a baseline, and decides whether the run passes.
package triage

import (
	"errors"
	"fmt"
	"slices"

	"github.com/forgerig/forgerig/internal/evidence/report"
	"github.com/forgerig/forgerig/internal/suggest"
)

// Version is the format version of triage.json and manifest.json.
const Version = 1

// Policy says which failures fail a run.
type Policy string

// The policies.
const (
	NewFailures Policy = "new-failures"
	AnyFailures Policy = "any-failures"
	Never       Policy = "never"
)

// ParsePolicy reads the name of a policy.
func ParsePolicy(name string) (Policy, error) {
	names := []string{string(NewFailures), string(AnyFailures), string(Never)}
	if !slices.Contains(names, name) {
		return "", fmt.Errorf("unknown policy %q%s", name, suggest.Hint(name, names))
	}
	return Policy(name), nil
}

// Triage is the comparison of two reports. Its fields are in the order of their JSON keys, which are sorted.
type Triage struct {
	BaselineName *string `json:"baseline_name"`
	Cases        int     `json:"case_count"`
	CurrentName  *string `json:"current_name"`
	Fixed        int     `json:"fixed_count"`
	Missing      int     `json:"missing_count"`
	NewFailures  int     `json:"new_failure_count"`
	// Notes say where the verdict rests on totals, for want of cases.
	Notes              []string     `json:"notes"`
	PersistentFailures int          `json:"persistent_failure_count"`
	PersistentPasses   int          `json:"persistent_pass_count"`
	Policy             Policy       `json:"policy"`
	Skipped            int          `json:"skipped_count"`
	Success            bool         `json:"success"`
	Summary            string       `json:"summary"`
	TrafficChanged     int          `json:"traffic_changed_count"`
	Transitions        []Transition `json:"transitions"`
	// Unlisted counts the failures, new and persistent, that only the current totals show.
	Unlisted int `json:"unlisted_failure_count"`
	Version  int `json:"version"`
}

// Compare triages the current report against the baseline. An error means that the two cannot be compared.
func Compare(baseline, current *report.Report, policy Policy) (*Triage, error) {
	switch {
	case len(current.Results) == 0 && len(baseline.Results) > 0:
		return nil, fmt.Errorf("the current report has no case results, and the baseline has %d", len(baseline.Results))
	case current.Cases == 0 && len(current.Results) == 0 && baseline.Cases > 0:
		return nil, fmt.Errorf("the current report has no results, and the baseline has %d", baseline.Cases)
	case len(current.Results) > 0 && !slices.ContainsFunc(current.Results, hasOutcome):
		return nil, errors.New("the current report has no results: every case in it is missing or unknown")
	}
	t := &Triage{
		BaselineName: nullable(baseline.Pack), CurrentName: nullable(current.Pack), Policy: policy, Version: Version,
		Notes: []string{}, Transitions: pair(baseline.Results, current.Results),
	}
	t.countCases()
	t.countTotals(baseline, current)
	t.Success = policy == Never || t.NewFailures == 0 && (policy == NewFailures || t.PersistentFailures == 0)
	t.Summary = fmt.Sprintf("Triage: %d new failures, %d fixed, %d persistent failures, %d passing, %d skipped, %d missing.",
		t.NewFailures, t.Fixed, t.PersistentFailures, t.PersistentPasses, t.Skipped, t.Missing)
	return t, nil
}

func hasOutcome(c report.Case) bool { return c.Status != report.Missing && c.Status != report.Unknown }

// Result is the verdict in a word.
func (t *Triage) Result() string {
	if t.Success {
		return "pass"
	}
	return "fail"
}

// Of returns the transitions of the given kinds, kind after kind.
func (t *Triage) Of(kinds ...Kind) []*Transition {
	var found []*Transition
	for _, kind := range kinds {
		for i := range t.Transitions {
			if t.Transitions[i].Kind == kind {
				found = append(found, &t.Transitions[i])
			}
		}
	}
	return found
}

// WithTraffic returns the transitions whose traffic changed.
func (t *Triage) WithTraffic() []*Transition {
	var found []*Transition
	for i := range t.Transitions {
		if len(t.Transitions[i].Traffic) > 0 {
			found = append(found, &t.Transitions[i])
		}
	}
	return found
}

func (t *Triage) countCases() {
	counters := map[Kind]*int{
		NewFailure: &t.NewFailures, Fixed: &t.Fixed, PersistentFailure: &t.PersistentFailures,
		PersistentPass: &t.PersistentPasses, NewSkip: &t.Skipped, StillSkipped: &t.Skipped, MissingInCurrent: &t.Missing,
	}
	for i := range t.Transitions {
		if counter := counters[t.Transitions[i].Kind]; counter != nil {
			*counter++
		}
	}
	t.Cases, t.TrafficChanged = len(t.Transitions), len(t.WithTraffic())
}

// countTotals adds the failures that no case accounts for. Those beyond the baseline's are new.
func (t *Triage) countTotals(baseline, current *report.Report) {
	t.Unlisted = current.Unlisted()
	persistent := min(t.Unlisted, baseline.Unlisted())
	t.NewFailures += t.Unlisted - persistent
	t.PersistentFailures += persistent
	switch {
	case len(current.Results) == 0:
		t.Cases, t.Skipped = current.Cases, current.Skipped
		t.Fixed = min(baseline.Unlisted()-persistent, max(0, current.Passed-baseline.Passed))
		t.PersistentPasses = min(current.Passed, baseline.Passed)
		t.note("The reports have no per-case data, so only totals were compared: %d failed now, and %d before.", t.Unlisted, baseline.Unlisted())
		return
	case len(baseline.Results) == 0 && baseline.Cases > 0:
		t.note("The baseline has no per-case data, so every case that fails now counts as a new failure.")
	}
	if t.Unlisted > 0 {
		t.note("The current report's totals show %d more failed than its cases do.", t.Unlisted)
	}
}

func (t *Triage) note(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

func nullable(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
