// Package script runs txtar scenarios, each in a child process with a rig of its own.
// The language is testscript's, with the rig's commands added.
package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/harness/backend"
	"github.com/forgerig/forgerig/internal/tempdir"
)

// DefaultTimeout is the time limit of one scenario, unless Options gives another.
const DefaultTimeout = 2 * time.Minute

// Options sets up a Runner. The zero value is ready to use.
type Options struct {
	// Backend is a backend's name. The default is the best that works here.
	Backend string `json:"-"`
	// Timeout limits each scenario.
	Timeout time.Duration `json:"timeout"`
	// Update rewrites the golden files of `cmp` in scenarios that otherwise pass.
	Update bool `json:"update"`
	// Verbose keeps the whole transcript and ledger of every scenario.
	Verbose bool `json:"verbose"`
	// Record keeps each scenario's ledger in its Result, for a report.
	Record bool `json:"record"`
	// Parallel is how many runs there are at once. The default is twice the cores.
	Parallel int `json:"-"`

	// Sweep runs each scenario that passes again, for each of its requests and each fault that fits.
	Sweep       bool   `json:"sweep"`
	SweepBudget Budget `json:"-"`
	// SweepProgress, if set, is called as each of those runs ends.
	SweepProgress func(scenario Scenario, done, total int) `json:"-"`
}

// Runner runs scenarios. It is safe for concurrent use.
type Runner struct {
	// Notice is one line about the choice of backend that the user should see, or empty.
	Notice string

	options Options
	backend backend.Opened
	// binDir holds the extensions' programs.
	binDir string
	slots  chan struct{}
}

// job is all that the child needs to run one scenario.
type job struct {
	Scenario Scenario  `json:"scenario"`
	Options  Options   `json:"options"`
	Text     []byte    `json:"text"`
	BinDir   string    `json:"bin_dir"`
	Swept    *sweptRun `json:"swept,omitempty"`
}

// jobResult is a Result, and the archive's files that --update changed.
type jobResult struct {
	Result  Result            `json:"result"`
	Goldens map[string][]byte `json:"goldens,omitempty"`
	Traced  *traced           `json:"traced,omitempty"`

	took time.Duration
}

var scenarioTask = backend.Task[job, jobResult]{Name: "scenario", Do: runJob}

// NewRunner opens the backend. The program must have called Init, and the caller must Close the Runner.
func NewRunner(ctx context.Context, options Options) (*Runner, error) {
	if extensions == nil {
		return nil, errors.New("scenarios need script.Main to be called in TestMain")
	}
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	options.Parallel = cmp.Or(options.Parallel, 2*runtime.GOMAXPROCS(0))
	r := &Runner{options: options, slots: make(chan struct{}, options.Parallel)}
	var err error
	if r.backend, r.Notice, err = backend.Open(ctx, options.Backend, extensions.backends...); err != nil {
		return nil, err
	}
	if err := r.linkPrograms(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Backend returns the name of the backend in use.
func (r *Runner) Backend() string { return r.backend.Name() }

// Close releases what the scenarios shared.
func (r *Runner) Close() error {
	return errors.Join(r.backend.Close(), tempdir.Remove(r.binDir))
}

// Run runs one scenario. If ctx ends first, the scenario fails.
func (r *Runner) Run(ctx context.Context, scenario Scenario) Result {
	start := time.Now()
	result := r.run(ctx, scenario)
	result.Fallback, result.Duration = r.Notice, time.Since(start)
	return result
}

func (r *Runner) run(ctx context.Context, scenario Scenario) Result {
	result := Result{Scenario: scenario, Backend: r.Backend()}
	archive, err := fixtures.ReadArchive(scenario.File)
	if err != nil {
		return result.invalid(err)
	}
	result.Script = string(archive.Comment)
	_, scriptErr := parseScript(archive)
	world, worldErr := archive.World()
	if err := errors.Join(scriptErr, worldErr); err != nil {
		return result.invalid(err)
	}

	launch := backend.Launch{Backend: r.backend, World: world, Files: len(archive.Files)}
	j := job{Scenario: scenario, Options: r.options, Text: txtar.Format(archive.Archive), BinDir: r.binDir}
	out, err := r.launch(ctx, launch, j)
	if err == nil && r.options.Sweep && out.Result.Status == Passed {
		err = r.sweep(ctx, launch, j, &out)
	}
	if err != nil {
		if !strings.HasPrefix(err.Error(), scenario.File+":") { // a stub that refuses the world gives the line
			err = fmt.Errorf("%s: %w", scenario.File, err)
		}
		return result.invalid(err)
	}
	if len(out.Goldens) > 0 {
		if err := updateGoldens(archive, out.Goldens); err != nil {
			return result.invalid(err)
		}
		out.Result.Updated = true
	}
	return out.Result
}

// launch runs a job in a child, once there is room for one.
func (r *Runner) launch(ctx context.Context, launch backend.Launch, j job) (jobResult, error) {
	r.slots <- struct{}{}
	defer func() { <-r.slots }()
	// The child keeps the time limit itself. This one is for a child that is stuck.
	ctx, cancel := context.WithTimeoutCause(ctx, j.Options.Timeout+time.Minute, errors.New("the rig's process did not end in time"))
	defer cancel()
	start := time.Now()
	out, err := scenarioTask.Run(ctx, launch, j)
	out.took = time.Since(start)
	return out, err
}

// linkPrograms gives this binary each program's name, by which Init recognises it.
func (r *Runner) linkPrograms() error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find this program: %w", err)
	}
	if r.binDir, err = tempdir.New(); err != nil {
		return fmt.Errorf("make a temporary folder: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(extensions.programs)) {
		link := os.Symlink
		if runtime.GOOS == "windows" {
			link, name = os.Link, name+".exe" // symbolic links need a privilege there
		}
		if err := link(self, filepath.Join(r.binDir, name)); err != nil {
			return fmt.Errorf("put %s on the scenarios' PATH: %w", name, err)
		}
	}
	return nil
}
