// Package report is the file that a run leaves behind: its format, how a run fills it, and how
// it is read back, from this tool or from another.
package report

import (
	"cmp"
	"fmt"
	"slices"
)

// Version is the format version that a report carries. Reports without one are read as well.
const Version = 1

// Status is how a case ended.
type Status string

// The statuses. A run writes the first three.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
	Missing Status = "missing"
	Invalid Status = "invalid"
	Unknown Status = "unknown"
)

// statuses is ordered from the best outcome to the worst.
var statuses = []Status{Missing, Skipped, Passed, Unknown, Invalid, Failed}

// Failing reports whether the status counts as a failure.
func (s Status) Failing() bool { return s == Failed || s == Invalid }

// Report is the outcome of one run.
type Report struct {
	Version int    `json:"version"`
	Pack    string `json:"pack"`
	Shard   *Shard `json:"shard,omitempty"`
	Totals
	Success bool   `json:"success"`
	Summary string `json:"summary"`
	// Results is sorted by name, and empty in an old report that has totals only.
	Results []Case `json:"case_results"`

	unrecognised error
}

// Totals counts a report's cases.
type Totals struct {
	Cases   int `json:"cases"`
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// Case is one scenario or test. Only Name and Status are always there.
type Case struct {
	Name    string `json:"case"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Backend string `json:"backend,omitempty"`
	// Fallback says why the case was not sealed, if nobody chose that.
	Fallback string `json:"fallback,omitempty"`
	File     string `json:"file,omitempty"`
	// Line is the line of Script that failed, from 1.
	Line       int        `json:"line,omitempty"`
	Script     string     `json:"script,omitempty"`
	Log        string     `json:"log,omitempty"`
	Findings   []Finding  `json:"findings,omitempty"`
	NearMisses []NearMiss `json:"near_misses,omitempty"`
	// Ledger is nil when no traffic was recorded, which is not the same as there being none.
	Ledger *Ledger `json:"ledger,omitempty"`
}

// Finding is a rule that a scenario broke: a closing check, or a rule of the fault sweep.
type Finding struct {
	Rule    string `json:"rule"`
	Message string `json:"message"`
	// Seq is the request at fault, if there is one.
	Seq int `json:"seq,omitempty"`
	// Fault is the script line that reproduces the finding, such as "fault 502 github POST /user/repos".
	Fault string `json:"fault,omitempty"`
}

// NearMiss is a request that almost satisfied the assertion that failed.
type NearMiss struct {
	Seq     int    `json:"seq"`
	Differs string `json:"differs"`
}

// New returns the report of a run with these cases.
func New(pack string, cases []Case) *Report {
	r := &Report{Version: Version, Pack: pack, Results: distinct(cases)}
	r.Totals = count(r.Results)
	r.Success = r.Failed == 0
	r.summarise()
	return r
}

// Unlisted returns how many failures the totals admit to that no case accounts for.
func (r *Report) Unlisted() int {
	admitted := r.Failed
	if !r.Success {
		admitted = max(admitted, 1)
	}
	return max(0, admitted-count(r.Results).Failed)
}

func (r *Report) summarise() {
	r.Summary = fmt.Sprintf("%d cases: %d passed, %d failed, %d skipped.", r.Cases, r.Passed, r.Failed, r.Skipped)
}

func count(cases []Case) Totals {
	totals := Totals{Cases: len(cases)}
	for i := range cases {
		switch status := cases[i].Status; {
		case status == Passed:
			totals.Passed++
		case status == Skipped:
			totals.Skipped++
		case status.Failing():
			totals.Failed++
		}
	}
	return totals
}

// distinct sorts cases by name. Of several with one name it keeps the worst, so that a later
// pass cannot hide a failure.
func distinct(cases []Case) []Case {
	sorted := append([]Case{}, cases...)
	slices.SortStableFunc(sorted, func(a, b Case) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), slices.Index(statuses, b.Status)-slices.Index(statuses, a.Status))
	})
	return slices.CompactFunc(sorted, func(a, b Case) bool { return a.Name == b.Name })
}
