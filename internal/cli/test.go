package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/forgerig/forgerig/harness/script"
)

type testFlags struct {
	script.Options
	run    string
	report testReport
}

func newTestCommand() *cobra.Command {
	var f testFlags
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run the .txtar scenarios in files and folders, a fresh rig each",
		RunE:  f.runTests,

		ValidArgsFunction: cobra.FixedCompletions([]string{"txtar"}, cobra.ShellCompDirectiveFilterFileExt),
	}
	flags := cmd.Flags()
	addBackendFlags(cmd, &f.Backend)
	flags.StringVar(&f.run, "run", "", "run only the scenarios whose name matches this `regexp`")
	flags.IntVar(&f.Parallel, "parallel", 2*runtime.GOMAXPROCS(0), "how many runs there are at once; --sweep doubles the default")
	flags.BoolVar(&f.Sweep, "sweep", false, "run each scenario again for each of its requests and each fault that fits")
	flags.Var(&f.SweepBudget, "sweep-budget", "the most runs (50) or time (2m) for the sweep of each scenario")
	flags.DurationVar(&f.Timeout, "timeout", script.DefaultTimeout, "time limit of each scenario")
	flags.BoolVar(&f.Update, "update", false, "rewrite the golden files of cmp in scenarios that otherwise pass")
	flags.BoolVarP(&f.Verbose, "verbose", "v", false, "show every scenario's transcript and ledger")
	f.report.addFlags(cmd)
	return cmd
}

func (f *testFlags) runTests(cmd *cobra.Command, paths []string) (err error) {
	if f.Parallel < 1 || f.Timeout <= 0 {
		return errors.New("--parallel and --timeout must be above zero")
	}
	if !f.Sweep && f.SweepBudget != (script.Budget{}) {
		return errors.New("--sweep-budget goes with --sweep")
	}
	if f.Sweep && !cmd.Flags().Changed("parallel") {
		f.Parallel *= 2 // many of a sweep's runs wait out a rate limit
	}
	scenarios, err := f.choose(paths)
	if err != nil {
		return err
	}
	if scenarios, err = f.report.begin(scenarios); err != nil {
		return err
	}
	f.Record = f.report.files.Wanted()
	console := newConsole(cmd.OutOrStdout(), len(scenarios))
	f.SweepProgress = console.showSweep
	ctx := cmd.Context()
	runner, err := script.NewRunner(ctx, f.Options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, runner.Close()) }()
	if runner.Notice != "" {
		cmd.PrintErrln(runner.Notice)
	}

	console.showProgress("")
	results := runAll(ctx, runner, scenarios, f.Parallel, console.show)
	if ctx.Err() != nil {
		console.clearProgress()
		return context.Cause(ctx)
	}
	console.summarise(results, runner.Backend())
	if err := f.report.write(results); err != nil {
		return err
	}
	return exitWith(testStatus(results))
}

func (f *testFlags) choose(paths []string) ([]script.Scenario, error) {
	pattern, err := regexp.Compile(f.run)
	if err != nil {
		return nil, fmt.Errorf("--run: %w", err)
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	scenarios, err := script.Find(paths...)
	if err != nil {
		return nil, err
	}
	found := len(scenarios)
	scenarios = slices.DeleteFunc(scenarios, func(s script.Scenario) bool { return !pattern.MatchString(s.Name) })
	if len(scenarios) == 0 {
		return nil, fmt.Errorf("--run %q matches none of the %d scenarios", f.run, found)
	}
	return scenarios, nil
}

// runAll returns the results in the scenarios' order, and shows each as it comes.
func runAll(ctx context.Context, runner *script.Runner, scenarios []script.Scenario, parallel int, show func(script.Result)) []script.Result {
	results := make([]script.Result, len(scenarios))
	var group errgroup.Group
	group.SetLimit(parallel)
	for i, scenario := range scenarios {
		group.Go(func() error {
			if ctx.Err() == nil {
				results[i] = runner.Run(ctx, scenario)
			}
			if ctx.Err() == nil {
				show(results[i])
			}
			return nil
		})
	}
	_ = group.Wait() // failures are results, not errors
	return results
}

func testStatus(results []script.Result) int {
	switch counts := countStatuses(results); {
	case counts[script.Invalid] > 0:
		return statusBadInput
	case counts[script.Failed] > 0:
		return statusFailed
	}
	return 0
}

func countStatuses(results []script.Result) map[script.Status]int {
	counts := map[script.Status]int{}
	for _, result := range results {
		counts[result.Status]++
	}
	return counts
}
