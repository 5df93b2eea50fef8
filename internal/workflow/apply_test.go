package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/gateway"
	"github.com/forgerig/forgerig/internal/sandbox"
)

type runnerFunc func(context.Context, sandbox.Spec) error

func (runnerFunc) Kind() string { return sandbox.Process }

func (f runnerFunc) Run(ctx context.Context, spec sandbox.Spec) error { return f(ctx, spec) }

func TestEveryEndingIsRecordedAndLeavesNoSandbox(t *testing.T) {
	local, err := gateway.StartLocal(gateway.Config{})
	require.NoError(t, err)
	defer local.Close()
	for status, ending := range map[string]error{Succeeded: nil, Failed: errors.New("a secret"), TimedOut: sandbox.ErrTimeout, Cancelled: context.Canceled} {
		ctx, cancel := context.WithCancel(t.Context())
		file := filepath.Join(t.TempDir(), "execution.json")
		_, err := Apply(ctx, &Task{}, Options{Client: local.Client, ResultFile: file, Runner: runnerFunc(func(ctx context.Context, _ sandbox.Spec) error {
			running, err := local.Client.Sandboxes(ctx, "")
			require.NoError(t, err)
			assert.Len(t, running, 1)
			if status == Cancelled {
				cancel()
			}
			return ending
		})})
		cancel()
		assert.ErrorIs(t, err, ending)

		text, err := os.ReadFile(file)
		require.NoError(t, err)
		var result Result
		require.NoError(t, json.Unmarshal(text, &result))
		assert.Equal(t, status, result.Status)
		assert.Equal(t, ending == nil, result.Phase == PhaseComplete)
		assert.NotContains(t, string(text), "secret")
		running, err := local.Client.Sandboxes(t.Context(), "")
		require.NoError(t, err)
		assert.Empty(t, running, status)
	}
}

func TestTheDefaultSandboxIsNeverAProcess(t *testing.T) {
	runner, err := (&run{task: &Task{}, Options: Options{Getenv: getenv}}).chooseRunner()
	if err != nil {
		assert.ErrorContains(t, err, "--sandbox process")
	} else {
		assert.Equal(t, sandbox.Namespace, runner.Kind())
	}
}

func TestAFailedTeardownFailsTheRun(t *testing.T) {
	local, err := gateway.StartLocal(gateway.Config{})
	require.NoError(t, err)
	result, err := Apply(t.Context(), &Task{}, Options{Client: local.Client, Runner: runnerFunc(func(context.Context, sandbox.Spec) error { return local.Close() })})
	assert.ErrorContains(t, err, "delete the sandbox")
	assert.Equal(t, Failed, result.Status)
}

func TestNoLinkLeadsAnOutputOutOfItsFolder(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink(t.TempDir(), filepath.Join(dir, "reports")))
	assert.ErrorContains(t, checkOutput(dir, "reports/new/a.md"), "must lie in the output folder")
	assert.ErrorContains(t, checkOutput(dir, "reports"), "exists already")
	assert.NoError(t, checkOutput(dir, "new/a.md"))
	assert.NoError(t, checkOutput(filepath.Join(dir, "new"), "a.md"))
}
