package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/harness/script"
)

// TestFailing runs the scenarios that must not pass. Each has a file named must-fail: its first line
// is the status (failed or invalid), and each other line must appear in the message.
func TestFailing(t *testing.T) {
	t.Parallel()
	const dir = "testdata/failing/"
	scenarios, err := script.Find(dir)
	require.NoError(t, err)
	runner := script.NewTestRunner(t, script.Options{Backend: os.Getenv("FORGERIG_BACKEND")})
	for _, scenario := range scenarios {
		t.Run(strings.TrimPrefix(scenario.Name, dir), func(t *testing.T) {
			t.Parallel()
			want := pinnedLines(t, scenario.File)
			result := runner.Run(t.Context(), scenario)
			if result.Status == script.Skipped {
				t.Skip(result.Message)
			}
			require.Equal(t, script.Status(want[0]), result.Status, result.Details())
			for _, line := range want[1:] {
				assert.Contains(t, result.Message, line)
			}
		})
	}
}

func pinnedLines(t *testing.T, path string) []string {
	lines := archivedLines(t, path, "must-fail")
	require.Greater(t, len(lines), 1, "%s: must-fail needs a status and a message", path)
	return lines
}

// archivedLines returns the lines of one file of a scenario, which must not be empty.
func archivedLines(t *testing.T, path, name string) []string {
	archive, err := txtar.ParseFile(path)
	require.NoError(t, err)
	for _, file := range archive.Files {
		if text := strings.TrimSpace(string(file.Data)); file.Name == name && text != "" {
			return strings.Split(text, "\n")
		}
	}
	require.FailNow(t, "no file named "+name, path)
	return nil
}
