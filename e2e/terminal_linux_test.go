package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/forgerig/forgerig/internal/seal"
	"github.com/forgerig/forgerig/internal/testenv"
)

func TestSealedInteractiveShellEndsWellAndReturnsTheTerminal(t *testing.T) {
	t.Parallel()
	if err := seal.Probe(); err != nil {
		testenv.Missing(t, testenv.Sealed, err.Error())
	}
	for _, shell := range []string{"sh", "bash --norc -i"} {
		keyboard, terminal := openTerminal(t)
		// The caller has no job control, like make, so it can read afterwards only if it has the terminal again.
		caller := exec.Command("sh", "-c", "forgerig run --backend sealed "+shell+`; echo "status $?"; echo ready >&3; read -r line; echo "read $line"`)
		ready, signalReady, err := os.Pipe()
		require.NoError(t, err)
		caller.Stdin, caller.Stdout, caller.Stderr, caller.ExtraFiles = terminal, terminal, terminal, []*os.File{signalReady}
		caller.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
		require.NoError(t, caller.Start())
		_, _ = terminal.Close(), signalReady.Close()

		fmt.Fprintln(keyboard, "exit 7")
		_, _ = ready.Read(make([]byte, 1))
		_ = ready.Close()
		fmt.Fprintln(keyboard, "more")
		screen, _ := io.ReadAll(keyboard) // a terminal ends with an error
		require.NoError(t, caller.Wait())
		assert.Contains(t, string(screen), "status 7", shell)
		assert.Contains(t, string(screen), "read more", shell)
	}
}

func openTerminal(t *testing.T) (keyboard, terminal *os.File) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { _ = keyboard.Close() })
	require.NoError(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err = os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	return keyboard, terminal
}
