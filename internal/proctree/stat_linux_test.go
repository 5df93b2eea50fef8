package proctree

import (
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGroupUsage_CountsTheWorkOfAChild(t *testing.T) {
	cmd := exec.Command("sh", "-c", "(while :; do :; done) & wait")
	OwnGroup(cmd)
	require.NoError(t, cmd.Start())
	assert.Eventually(t, func() bool {
		u := GroupUsage(cmd.Process)
		return u.Alive && u.Busy && u.Time >= 3*tick
	}, time.Minute, tick)
	SignalGroup(cmd.Process, syscall.SIGSTOP)
	assert.Eventually(t, func() bool {
		u := GroupUsage(cmd.Process)
		return u.Alive && !u.Busy
	}, time.Minute, tick)
	SignalGroup(cmd.Process, syscall.SIGKILL)
	require.Error(t, cmd.Wait())
	assert.Eventually(t, func() bool { return !GroupUsage(cmd.Process).Alive }, time.Minute, tick)
}
