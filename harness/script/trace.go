package script

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/internal/sweep"
	"github.com/forgerig/forgerig/ledger"
)

// sweptRun tells a child to run its scenario with one more fault, and without its assertions.
type sweptRun struct {
	Kind   string       `json:"kind"`
	Target sweep.Target `json:"target"`
	// WaitLimit replaces the limit of `ledger wait`, since the fault may keep its request from coming.
	WaitLimit time.Duration `json:"wait_limit"`
	// MaxRequests ends a run that is plainly in a storm.
	MaxRequests int `json:"max_requests"`
}

// traced is what a run tells the sweep. Only a clean run has cases.
type traced struct {
	sweep.Trace
	Cases      []sweep.Case `json:"cases,omitempty"`
	Equivalent int          `json:"equivalent,omitempty"`
}

var errStorm = errors.New("the run was stopped for sending too many requests")

// withoutAssertions leaves the lines that make things happen.
func (run *sweptRun) withoutAssertions(lines []line) []line {
	lines = slices.Clone(lines)
	for i, l := range lines {
		isWait := l.command == "ledger" && len(l.args) > 0 && l.args[0].text == "wait"
		switch {
		case isWait:
			last := l.args[len(l.args)-1]
			lines[i].text = l.text[:last.at+len(last.text)] + " --timeout " + run.WaitLimit.String()
			// The script waits for an effect, which a request that we broke has not had.
			if run.Kind != harness.FaultLoseResponse && !strings.Contains(l.text, "fault") && !strings.Contains(l.text, "status") {
				lines[i].text += " fault="
			}
		case slices.Contains([]string{"cmp", "cmpenv", "exists", "grep", "status", "stderr", "stdout"}, l.command), l.asserts():
			lines[i] = line{number: l.number}
		}
	}
	return lines
}

// arm sets the fault, and returns a context that ends if the program storms.
func (run *sweptRun) arm(ctx context.Context, rig *harness.Rig) (context.Context, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		_ = rig.Ledger().Wait(ctx, run.MaxRequests, ledger.Filter{}) // it also returns when ctx ends
		cancel(errStorm)
	}()
	return ctx, rig.Run(ctx, harness.Command{Args: run.Target.Command(run.Kind)}, io.Discard)
}

// noteEnding keeps the state of the forge when a program has ended as the script expects, or the script has for line 0.
// While another program runs, that state is a matter of chance.
func (s *Session) noteEnding(line int, failed bool) {
	if s.traced != nil && (line == 0 || len(s.background) == 0) {
		s.traced.Endings = append(s.traced.Endings, sweep.Ending{Line: line, Failed: failed, Facts: s.Rig.Facts()})
	}
}

// finishTrace completes the trace once the scenario has concluded.
func (s *Session) finishTrace(run *sweptRun) {
	t, record := s.traced, s.Rig.Ledger()
	if !s.reporter.failed && !slices.ContainsFunc(s.background, func(p *process) bool { return p.failure != nil }) {
		s.noteEnding(0, false)
	}
	if cause := context.Cause(s.ctx); cause != nil && s.reporter.failed {
		t.TimedOut, _, _ = strings.Cut(s.result.Message, "\n")
	}
	t.Created, t.Requests = s.Rig.Created(), map[string]int{}
	for e := range record.Find(ledger.Filter{}) {
		if e.Service == ledger.Webhook && (e.Status < 200 || e.Status > 299) {
			t.FailedDeliveries++
		}
		t.Requests[strings.TrimSpace(e.Service+" "+e.Method+" "+e.Path+" "+e.Query)]++
	}
	for _, finding := range s.result.Findings {
		if finding.Check == ledger.CheckLeak {
			t.Leaks = append(t.Leaks, finding.Message)
		}
	}
	if run == nil {
		t.Cases, t.Equivalent = sweep.Plan(record.All(), s.Rig)
	} else if broken, err := ledger.ParseFilter(append([]string{"fault=" + run.Kind}, run.Target.Filter...)...); err == nil {
		t.Fired = record.Count(broken) > 0
	}
}
