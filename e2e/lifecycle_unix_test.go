//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// holder starts a daemon, which leaves its process group where it can, and then waits. Both hold a
// named pipe open, so the reader sees the end of it only when neither is left.
const holder = `exec 3>"$PIPE"; $(command -v setsid) sleep 600 >/dev/null 2>&1 & echo up >&3; sleep 600`

func TestInterrupt_LeavesNoProcessAndNoFolder(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		args   []string
		signal syscall.Signal
	}{
		"test, SIGINT":          {[]string{"test"}, syscall.SIGINT},
		"test, SIGTERM":         {[]string{"test"}, syscall.SIGTERM},
		"test, process backend": {[]string{"test", "--backend", "process"}, syscall.SIGINT},
		"run, SIGTERM":          {[]string{"run", "--", "sh", "-c", holder}, syscall.SIGTERM},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, temp := t.TempDir(), t.TempDir()
			pipePath := filepath.Join(dir, "pipe")
			require.NoError(t, syscall.Mkfifo(pipePath, 0o600))
			scenario := "env PIPE=$FORGERIG_SCENARIO_DIR/pipe\nexec sh -c '" + holder + "'\n"
			require.NoError(t, os.WriteFile(filepath.Join(dir, "s.txtar"), []byte(scenario), 0o600))

			cmd := exec.Command("forgerig", c.args...)
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "TMPDIR="+temp, "PIPE="+pipePath)
			require.NoError(t, cmd.Start())
			pipe, err := os.Open(pipePath)
			require.NoError(t, err)
			defer pipe.Close()
			_, err = pipe.Read(make([]byte, 16))
			require.NoError(t, err)

			require.NoError(t, cmd.Process.Signal(c.signal))
			require.Error(t, cmd.Wait())
			assert.Equal(t, 128+int(c.signal), cmd.ProcessState.ExitCode())

			_ = pipe.SetReadDeadline(time.Now().Add(10 * time.Second)) // not every system supports it on a pipe
			_, err = pipe.Read(make([]byte, 1))
			assert.EqualError(t, err, "EOF", "a process still holds the pipe")
			left, err := os.ReadDir(temp)
			require.NoError(t, err)
			assert.Empty(t, left)
		})
	}
}
