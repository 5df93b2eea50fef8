package script

import (
	"fmt"
	"strings"
	"time"

	"github.com/forgerig/forgerig/internal/evidence/report"
	"github.com/forgerig/forgerig/ledger"
)

// Status is how a scenario ended.
type Status string

// The statuses. Invalid means that the script or its world has a mistake, or that it could not be run.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
	Invalid Status = "invalid"
)

// Result is the outcome of one scenario. No secret appears in it.
type Result struct {
	Scenario
	Status  Status `json:"status"`
	Backend string `json:"backend"`
	// Fallback says why Backend is not the default one, if that could not be used.
	Fallback string `json:"fallback,omitempty"`
	// Message says why it failed, was skipped or is invalid.
	Message string `json:"message,omitempty"`
	// Line is the script line that failed, or 0.
	Line   int    `json:"line,omitempty"`
	Script string `json:"script,omitempty"`
	// Log is the transcript of the phase that failed, or of all phases when verbose.
	Log      string           `json:"log,omitempty"`
	Findings []ledger.Finding `json:"findings,omitempty"`
	// Misses are the requests that came closest to satisfying a ledger assertion that failed.
	Misses []ledger.Miss `json:"misses,omitempty"`
	// Traffic is the end of the ledger as text, after a failure, or all of it when verbose.
	Traffic string `json:"traffic,omitempty"`
	// Ledger is the traffic as a report holds it, if Options.Record was set.
	Ledger *report.Ledger `json:"ledger,omitempty"`
	// Sweep is set if the scenario was swept. What the sweep found is among the Findings.
	Sweep *SweepSummary `json:"sweep,omitempty"`
	// Updated is set when golden files were rewritten.
	Updated  bool          `json:"updated,omitempty"`
	Duration time.Duration `json:"duration"`
}

// Details returns the transcript, the traffic and the verdict, for a person to read.
func (r *Result) Details() string {
	var parts []string
	if r.Log != "" {
		parts = append(parts, r.Log)
	}
	if r.Traffic != "" {
		parts = append(parts, "ledger:\n"+r.Traffic)
	}
	if r.Message != "" {
		parts = append(parts, r.Message)
	}
	return strings.Join(parts, "\n\n")
}

func (r *Result) invalid(err error) Result {
	r.Status, r.Message = Invalid, err.Error()
	if rest, ok := strings.CutPrefix(r.Message, r.File+":"); ok {
		_, _ = fmt.Sscanf(rest, "%d:", &r.Line) // a mistake about the whole file has no line
	}
	return *r
}
