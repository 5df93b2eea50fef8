package e2e

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The Node and Python examples run as scenarios, in testdata/examples.
func TestGoExample(t *testing.T) {
	t.Parallel()
	assert.Less(t, strings.Count(readText(t, "../examples/go/greet_test.go"), "\n"), 20)
	cmd := exec.CommandContext(t.Context(), "go", "test", "-v", "-count=1")
	cmd.Dir = "../examples/go"
	// A report or shard of this run is not the example's.
	cmd.Env = append(cmd.Environ(), "FORGERIG_BACKEND=", "FORGERIG_REPORT=", "FORGERIG_HTML_REPORT=", "FORGERIG_SHARD=")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	assert.Contains(t, string(out), "--- PASS: TestGreetsOnce")
	assert.Contains(t, string(out), "--- PASS: TestScenarios/greet")
}

// A block of code that follows a link and a colon is taken from that file.
func TestTutorial_QuotesItsFiles(t *testing.T) {
	t.Parallel()
	tutorial := readText(t, "../docs/first-scenario.md")
	quotes := regexp.MustCompile("\\]\\((\\.\\./[^)]+)\\):\n\n```\\w+\n((?s:.+?))```").FindAllStringSubmatch(tutorial, -1)
	for _, quote := range quotes {
		assert.Contains(t, readText(t, quote[1]), quote[2], quote[1])
	}
	assert.Len(t, quotes, len(regexp.MustCompile("```(go|js|python|txtar)\n").FindAllString(tutorial, -1)), "some code names no file")
	assert.NotEmpty(t, quotes)
}
