//go:build unix

package e2e

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/docker/dockertest"
)

// throughSandbox selects the forge scenarios in which the agent runs in a sandbox, which is what differs by backend.
const throughSandbox = `/(github-|linear|largest|failures|callers|agent-)`

func TestForgeScenariosPassOnTheProcessBackend(t *testing.T) {
	t.Parallel()
	forgeScenariosPass(t, "process")
}

func TestDockerBackendPassesTheForgeScenarios(t *testing.T) {
	dockertest.Engine(t)
	t.Parallel()
	forgeScenariosPass(t, "docker")
}

func forgeScenariosPass(t *testing.T, backend string) {
	out, err := exec.Command("forgerig", "test", "--backend", backend, "--run", throughSandbox, forgeScenarios).CombinedOutput()
	require.NoError(t, err, string(out))
	assert.Regexp(t, `\b7 passed.* on the `+backend+` backend`, string(out))
}
