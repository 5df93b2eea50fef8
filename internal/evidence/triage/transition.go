package triage

import (
	"cmp"

	"github.com/forgerig/forgerig/internal/evidence/report"
)

// Kind is what happened to a case between the baseline and the current run.
type Kind string

// The kinds of transition.
const (
	NewFailure        Kind = "new_failure"
	PersistentFailure Kind = "persistent_failure"
	Fixed             Kind = "fixed"
	PersistentPass    Kind = "persistent_pass"
	NewCase           Kind = "new_case"
	MissingInCurrent  Kind = "missing_in_current"
	NewSkip           Kind = "new_skip"
	StillSkipped      Kind = "still_skipped"
	Changed           Kind = "changed"
	Unknown           Kind = "unknown"
)

var labels = map[Kind]string{
	NewFailure: "newly failing", PersistentFailure: "still failing", Fixed: "fixed", PersistentPass: "still passing",
	NewCase: "new case", MissingInCurrent: "missing in current report", NewSkip: "now skipped", StillSkipped: "still skipped",
}

// Transition is one case in both runs. Its fields are in the order of their JSON keys, which are sorted.
type Transition struct {
	BaselineMessage *string       `json:"baseline_message"`
	BaselineStatus  report.Status `json:"baseline_status"`
	ID              string        `json:"case_id"`
	CurrentMessage  *string       `json:"current_message"`
	CurrentStatus   report.Status `json:"current_status"`
	Summary         string        `json:"summary"`
	Traffic         []Change      `json:"traffic_changes,omitempty"`
	Kind            Kind          `json:"transition"`

	// Current is the case in the current report. If it is not there, only its status is set.
	Current *report.Case `json:"-"`
}

// Label is the transition in a few words.
func (t *Transition) Label() string {
	return cmp.Or(labels[t.Kind], string(t.BaselineStatus)+" → "+string(t.CurrentStatus))
}

// Message returns the current message, or else the baseline's.
func (t *Transition) Message() string {
	if message := cmp.Or(t.CurrentMessage, t.BaselineMessage); message != nil {
		return *message
	}
	return ""
}

// pair walks two lists that are sorted by name.
func pair(baseline, current []report.Case) []Transition {
	absent := &report.Case{Status: report.Missing}
	transitions := make([]Transition, 0, max(len(baseline), len(current)))
	for len(baseline)+len(current) > 0 {
		before, now := absent, absent
		inBaseline := len(current) == 0 || len(baseline) > 0 && baseline[0].Name <= current[0].Name
		inCurrent := len(baseline) == 0 || len(current) > 0 && current[0].Name <= baseline[0].Name
		if inBaseline {
			before, baseline = &baseline[0], baseline[1:]
		}
		if inCurrent {
			now, current = &current[0], current[1:]
		}
		transitions = append(transitions, between(before, now))
	}
	return transitions
}

func between(before, now *report.Case) Transition {
	t := Transition{
		ID: cmp.Or(now.Name, before.Name), Kind: classify(before.Status, now.Status), Current: now,
		BaselineStatus: before.Status, BaselineMessage: nullable(before.Message),
		CurrentStatus: now.Status, CurrentMessage: nullable(now.Message),
	}
	t.Summary = t.ID + ": " + t.Label()
	if ran(before) && ran(now) {
		t.Traffic = compareTraffic(&before.Ledger.Traffic, &now.Ledger.Traffic)
	}
	return t
}

func ran(c *report.Case) bool { return c.Ledger != nil && c.Status != report.Skipped }

// classify looks at failures first: a case that fails now is excused only by failing the same way before.
func classify(before, now report.Status) Kind {
	switch {
	case now.Failing() && before == now:
		return PersistentFailure
	case now.Failing():
		return NewFailure
	case now == report.Missing:
		return MissingInCurrent
	case before == report.Missing:
		return NewCase
	case now == report.Skipped && before == now:
		return StillSkipped
	case now == report.Skipped:
		return NewSkip
	case now == report.Passed && before.Failing():
		return Fixed
	case now == report.Passed && before == now:
		return PersistentPass
	case before == now:
		return Unknown
	}
	return Changed
}
