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
		used, running := GroupUsage(cmd.Process)
		return running && used >= 3*tick
	}, time.Minute, tick)
	SignalGroup(cmd.Process, syscall.SIGKILL)
	require.Error(t, cmd.Wait())
	assert.Eventually(t, func() bool {
		_, running := GroupUsage(cmd.Process)
		return !running
	}, time.Minute, tick)
}
