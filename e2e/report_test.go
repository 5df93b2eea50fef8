package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestReportUnderGoTest runs this test binary again, and expects the cases that the command line writes.
func TestReportUnderGoTest(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	run := func(cmd *exec.Cmd) string {
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	self := exec.Command(os.Args[0], "-test.run=^TestScenarios$/^basics$/^own-bot$")
	self.Env = append(os.Environ(), "FORGERIG_SHARD=", "FORGERIG_REPORT="+filepath.Join(dir, "go.json"), "FORGERIG_HTML_REPORT="+filepath.Join(dir, "go.html"))
	run(self)
	command := exec.Command("forgerig", "test", "testdata/basics/own-bot.txtar", "--html-report", filepath.Join(dir, "command.html"))
	command.Dir = ".."
	run(command)

	page := func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		return string(data)
	}
	assert.Equal(t, page("command.html"), page("go.html"))
	assert.Contains(t, page("go.json"), `"case": "testdata/basics/own-bot"`)
}
