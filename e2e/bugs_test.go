package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/harness/script"
)

const (
	bugsDir = "../testdata/bugs"
	// undoFix is the line that turns a pair's fixed bot into the buggy one.
	undoFix = "exec git apply -R fix.diff\n"
)

func readText(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// bugPairs returns the file of each pair, by name.
func bugPairs(t *testing.T) map[string]string {
	scenarios, err := script.Find(bugsDir)
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(scenarios), 30)
	pairs := map[string]string{}
	for _, scenario := range scenarios {
		pairs[filepath.Base(scenario.Name)] = scenario.File
	}
	return pairs
}

// runBot runs a scenario's text beside the client that the pairs' bots import.
func runBot(t *testing.T, runner *script.Runner, text string) script.Result {
	dir := t.TempDir()
	path := filepath.Join(dir, "bot.txtar")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "client.py"), []byte(readText(t, bugsDir+"/client.py")), 0o600))
	result := runner.Run(t.Context(), script.Scenario{Name: "bot", File: path})
	if result.Status == script.Skipped {
		t.Skip(result.Message)
	}
	return result
}

// TestBugs runs the buggy bot of each pair; TestScenarios runs the fixed ones. The cause must be in
// the rig's own words, so what the bot printed is not searched.
func TestBugs(t *testing.T) {
	t.Parallel()
	runner := script.NewTestRunner(t, script.Options{Backend: os.Getenv("FORGERIG_BACKEND")})
	for name, path := range bugPairs(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := runBot(t, runner, undoFix+readText(t, path))
			require.Equal(t, script.Failed, result.Status, result.Details())
			require.NotEqual(t, 1, result.Line, "fix.diff does not fit the bot: %s", result.Message)
			for _, line := range archivedLines(t, path, "failure") {
				assert.Contains(t, result.Traffic+"\n"+result.Message, line)
			}
		})
	}
}

// With only the line that runs the bot left of the script, the sweep tells the two bots apart.
func TestBugs_SweepNeedsNoFaultLine(t *testing.T) {
	t.Parallel()
	runner := script.NewTestRunner(t, script.Options{Sweep: true})
	scripted := regexp.MustCompile(`(?m)^(fault|ledger|! exec) .*\n`)
	for name, finding := range map[string]string{"blind-retry": "sweep duplicate", "swallowed-error": "sweep incomplete"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			happy := scripted.ReplaceAllString(readText(t, bugPairs(t)[name]), "")
			fixed := runBot(t, runner, happy)
			assert.Equal(t, script.Passed, fixed.Status, fixed.Details())
			assert.Contains(t, runBot(t, runner, undoFix+happy).Message, finding)
		})
	}
}

func TestCookbook_QuotesEveryPair(t *testing.T) {
	t.Parallel()
	cookbook, pairs := readText(t, "../docs/cookbook.md"), bugPairs(t)
	assert.Contains(t, cookbook, strings.TrimSpace(undoFix))
	rows := regexp.MustCompile("(?m)^\\| .+ \\| `(.+)` \\| \\[([\\w-]+)\\]\\((.+)\\) \\|$").FindAllStringSubmatch(cookbook, -1)
	for _, row := range rows {
		quoted, name, link := row[1], row[2], row[3]
		require.Contains(t, pairs, name)
		assert.Equal(t, filepath.ToSlash(pairs[name]), link)
		for line := range strings.SplitSeq(quoted, "`<br>`") {
			assert.Contains(t, readText(t, pairs[name]), "\n"+line+"\n", name)
		}
		delete(pairs, name)
	}
	assert.Empty(t, pairs, "pairs that the cookbook lacks")
}
