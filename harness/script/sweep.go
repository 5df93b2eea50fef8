package script

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/forgerig/forgerig/harness/backend"
	"github.com/forgerig/forgerig/internal/sweep"
	"github.com/forgerig/forgerig/ledger"
)

// Budget limits the sweep of each scenario. The zero value is no limit.
type Budget struct {
	Runs int
	Time time.Duration
}

// Set reads a number of runs or a duration, as flag.Value asks.
func (b *Budget) Set(text string) error {
	runs, _ := strconv.Atoi(text)
	duration, _ := time.ParseDuration(text)
	if runs <= 0 && duration <= 0 {
		return fmt.Errorf("%q is neither a number of runs nor a duration, such as 50 or 2m", text)
	}
	*b = Budget{Runs: runs, Time: duration}
	return nil
}

func (b *Budget) String() string { return "" }

// Type names the value in a flag's help.
func (b *Budget) Type() string { return "runs|duration" }

// SweepSummary accounts for every case of a scenario's sweep.
type SweepSummary struct {
	// Runs is the number of cases that were tried.
	Runs int `json:"runs"`
	// Equivalent cases were left out for being like others.
	Equivalent int `json:"equivalent,omitempty"`
	// OverBudget cases were left out for want of budget.
	OverBudget int `json:"over_budget,omitempty"`
	// Missed cases were tried, but their request did not come again.
	Missed int `json:"missed,omitempty"`
	// Excused is the number of findings that the script allows.
	Excused int `json:"excused,omitempty"`
}

func (s SweepSummary) String() string {
	text := fmt.Sprintf("swept %d faults", s.Runs)
	for _, part := range []struct {
		n    int
		what string
	}{{s.Equivalent, "equivalent ones skipped"}, {s.OverBudget, "over budget"}, {s.Missed, "whose request did not recur"}, {s.Excused, "findings excused"}} {
		if part.n > 0 {
			text += fmt.Sprintf(", %d %s", part.n, part.what)
		}
	}
	return text
}

// sweeper tries the faults on one scenario that has passed.
type sweeper struct {
	runner *Runner
	launch backend.Launch
	job    job
	clean  *traced
	// took is how long the clean run took.
	took       time.Duration
	cleanAgain func() (*traced, error)
}

// outcome is what came of one case.
type outcome struct {
	tried, fired bool
	findings     []ledger.Finding
	excused      int
}

func (r *Runner) sweep(ctx context.Context, launch backend.Launch, j job, clean *jobResult) error {
	j.Options.Update, j.Options.Verbose, j.Options.Record = false, false, false
	s := &sweeper{runner: r, launch: launch, job: j, clean: clean.Traced, took: clean.took}
	s.cleanAgain = sync.OnceValues(func() (*traced, error) { return s.trace(ctx, j) })
	outcomes, err := s.tryAll(ctx)
	if err != nil {
		return fmt.Errorf("sweep: %w", err)
	}

	result := &clean.Result
	result.Sweep = &SweepSummary{Equivalent: s.clean.Equivalent}
	var lines []string
	for _, o := range outcomes {
		result.Sweep.add(o)
		for _, finding := range o.findings {
			result.Findings = append(result.Findings, finding)
			lines = append(lines, fmt.Sprintf("%s: sweep %s\n    %s", result.File, finding, finding.Fault))
		}
	}
	if len(lines) > 0 {
		result.Status = Failed
		result.Message = strings.Join(lines, "\n") + "\nTo reproduce a finding, put its fault line at the top of the script."
	}
	return nil
}

func (s *SweepSummary) add(o outcome) {
	if !o.tried {
		s.OverBudget++
		return
	}
	s.Runs++
	s.Excused += o.excused
	if !o.fired {
		s.Missed++
	}
}

func (s *sweeper) tryAll(ctx context.Context) ([]outcome, error) {
	options, start := s.runner.options, time.Now()
	outcomes := make([]outcome, len(s.clean.Cases))
	cases := s.clean.Cases[:min(len(outcomes), cmp.Or(options.SweepBudget.Runs, len(outcomes)))]
	var done atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(options.Parallel)
	for i, c := range cases {
		group.Go(func() (err error) {
			if limit := options.SweepBudget.Time; limit == 0 || time.Since(start) < limit {
				outcomes[i], err = s.try(ctx, c)
			}
			if options.SweepProgress != nil {
				options.SweepProgress(s.job.Scenario, int(done.Add(1)), len(cases))
			}
			return err
		})
	}
	return outcomes, group.Wait()
}

func (s *sweeper) try(ctx context.Context, c sweep.Case) (outcome, error) {
	for _, target := range c.Targets {
		swept, err := s.trace(ctx, s.jobFor(c.Kind, target))
		if err != nil {
			return outcome{}, err
		} else if swept.Fired {
			return s.judge(c, target, swept)
		}
	}
	return outcome{tried: true}, nil
}

func (s *sweeper) jobFor(kind string, target sweep.Target) job {
	requests := 0
	for _, n := range s.clean.Requests {
		requests += n
	}
	j := s.job
	// These leave room for a program that backs off, on a machine that the sweep keeps busy.
	j.Options.Timeout = min(j.Options.Timeout, (time.Minute + 10*s.took).Round(time.Second))
	j.Swept = &sweptRun{Kind: kind, Target: target, WaitLimit: min(5*time.Second+3*s.took, j.Options.Timeout/2), MaxRequests: 10 * sweep.StormAt(requests)}
	return j
}

func (s *sweeper) judge(c sweep.Case, target sweep.Target, swept *traced) (o outcome, err error) {
	o = outcome{tried: true, fired: true}
	violations := sweep.Judge(&s.clean.Trace, &swept.Trace, func() *sweep.Trace {
		var again *traced
		if again, err = s.cleanAgain(); err != nil {
			return &s.clean.Trace
		}
		return &again.Trace
	})
	for _, v := range violations {
		if slices.Contains(c.Excused, v.Rule) {
			o.excused++
		} else {
			o.findings = append(o.findings, ledger.Finding{Check: v.Rule, Message: v.Message, Fault: ledger.Quote(target.Command(c.Kind))})
		}
	}
	return o, err
}

func (s *sweeper) trace(ctx context.Context, j job) (*traced, error) {
	out, err := s.runner.launch(ctx, s.launch, j)
	return out.Traced, cmp.Or(context.Cause(ctx), err)
}
