package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/internal/sweep"
	"github.com/forgerig/forgerig/ledger"
)

// maxFindingsShown keeps a client that loops on a stray host from burying the message.
const maxFindingsShown = 10

type excuse struct {
	check string
	// filter is nil when the whole check is excused.
	filter *ledger.Filter
}

type excuses struct {
	mu  sync.Mutex
	all []excuse
}

// ChecksError lists the closing checks that failed.
type ChecksError struct {
	Findings []ledger.Finding
}

func (e *ChecksError) Error() string {
	var lines []string
	for _, finding := range e.Findings {
		if line := "closing check " + finding.String(); !slices.Contains(lines, line) {
			if len(lines) == maxFindingsShown {
				lines = append(lines, fmt.Sprintf("and more, %d in all", len(e.Findings)))
				break
			}
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// allowable lists the closing checks and the rules of the sweep.
func allowable() []string {
	return slices.Concat(ledger.Checks, []string{sweep.AnyRule, sweep.Duplicate, sweep.Incomplete, sweep.Timeout, sweep.Storm})
}

// Allow excuses a closing check, for the requests that match the filter or, without one, altogether.
func (r *Rig) Allow(check string, filter ...string) error {
	if known := allowable(); !slices.Contains(known, check) {
		return fmt.Errorf("unknown check %q%s", check, suggest.Hint(check, known))
	}
	allowed := excuse{check: check}
	if len(filter) > 0 {
		if check == ledger.CheckUnused {
			return fmt.Errorf("the check %q is about no request, so it takes no filter", check)
		}
		f, err := ledger.ParseFilter(filter...)
		if err != nil {
			return err
		}
		allowed.filter = &f
	}
	r.excuses.mu.Lock()
	defer r.excuses.mu.Unlock()
	r.excuses.all = append(r.excuses.all, allowed)
	return nil
}

// Check runs the closing checks. If any fails, the error is a *ChecksError.
func (r *Rig) Check() error {
	if findings := r.Findings(); len(findings) > 0 {
		return &ChecksError{findings}
	}
	return r.ledger.Err()
}

// Findings returns the failures of the closing checks so far, less those that were allowed.
func (r *Rig) Findings() []ledger.Finding {
	var findings []ledger.Finding
	if err := r.AwaitDeliveries(context.Background()); err != nil {
		findings = append(findings, ledger.Finding{Check: ledger.CheckDelivery, Message: err.Error()})
	}
	r.settle()
	for e := range r.ledger.Flagged() {
		findings = append(findings, ledger.Finding{Check: e.Check, Message: e.Summary() + ": " + e.Hint, Seq: e.Seq})
	}
	findings = append(findings, r.services.inference.Unused()...)
	findings = append(findings, r.unusedTraps()...)
	findings = append(findings, r.leaks()...)
	for i := range findings {
		findings[i].Message = r.ledger.Secrets.Redact(findings[i].Message)
	}
	return slices.DeleteFunc(findings, r.excused)
}

func (r *Rig) excused(finding ledger.Finding) bool {
	if finding.Seq == 0 {
		return r.Allows(finding.Check, nil)
	}
	e := r.ledger.Get(finding.Seq)
	e.Origin = "" // the script's own requests fail checks too, and need no origin= to be excused
	return r.Allows(finding.Check, &e)
}

// Allows reports whether a check is excused for a request or, given none, altogether.
func (r *Rig) Allows(check string, e *ledger.Entry) bool {
	r.excuses.mu.Lock()
	defer r.excuses.mu.Unlock()
	return slices.ContainsFunc(r.excuses.all, func(allowed excuse) bool {
		return allowed.check == check && (allowed.filter == nil || e != nil && r.ledger.Matches(*allowed.filter, e))
	})
}
