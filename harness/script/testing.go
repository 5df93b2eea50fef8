package script

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/forgerig/forgerig/internal/testenv"
)

// Main is what TestMain calls in a package whose tests use Run. It does not return.
func Main(m interface{ Run() int }, with ...Extension) {
	Init(with...)
	status := m.Run()
	if err := testReport.write(); err != nil {
		fmt.Fprintln(os.Stderr, "forgerig:", err)
		status = 1
	}
	os.Exit(status)
}

// Run runs the scenarios in files and folders as parallel subtests; the default is testdata.
// FORGERIG_BACKEND chooses the backend, and FORGERIG_UPDATE=1 rewrites golden files.
// FORGERIG_REPORT, FORGERIG_HTML_REPORT and FORGERIG_SHARD do what the flags of `forgerig test` do.
func Run(t *testing.T, paths ...string) {
	t.Helper()
	if len(paths) == 0 {
		paths = []string{"testdata"}
	}
	started := false
	defer testReport.noteBadStart(t, &started)
	scenarios, findErr := Find(paths...)
	fromModuleRoot(scenarios)
	scenarios, err := testReport.choose(scenarios)
	if err := errors.Join(findErr, err); err != nil {
		t.Fatal(err)
	}
	runner := NewTestRunner(t, Options{
		Backend: os.Getenv("FORGERIG_BACKEND"), Sweep: os.Getenv("FORGERIG_SWEEP") == "1", Update: os.Getenv("FORGERIG_UPDATE") == "1", Record: testReport.wanted(),
	})
	started = true
	for _, scenario := range scenarios {
		t.Run(subtestName(scenario, paths), func(t *testing.T) {
			t.Parallel()
			result := runner.Run(t.Context(), scenario)
			testReport.add(result.Case())
			if result.Sweep != nil {
				t.Log(result.Sweep)
			}
			switch result.Status {
			case Passed:
			case Skipped:
				t.Skip(result.Message)
			default:
				t.Fatalf("on the %s backend:\n%s", result.Backend, result.Details())
			}
		})
	}
}

// NewTestRunner returns a Runner that is closed when the test and its subtests have ended.
func NewTestRunner(t testing.TB, options Options) *Runner {
	t.Helper()
	testenv.Uncached()
	runner, err := NewRunner(context.Background(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := runner.Close(); err != nil {
			t.Error(err)
		}
	})
	if runner.Notice != "" {
		t.Log(runner.Notice)
	}
	return runner
}

// subtestName leaves out the folder that was searched, so that -run patterns stay short.
func subtestName(scenario Scenario, paths []string) string {
	name := filepath.Base(scenario.File)
	for _, path := range paths {
		if relative, err := filepath.Rel(path, scenario.File); err == nil && relative != "." && filepath.IsLocal(relative) {
			name = relative
			break
		}
	}
	return filepath.ToSlash(strings.TrimSuffix(name, filepath.Ext(name)))
}
