package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/internal/docker/dockertest"
	"github.com/forgerig/forgerig/internal/testenv"
)

// The run is as on a CI runner: the gateway is the command's own, so it counts as live, and nothing names a sandbox.
func TestDockerSmoke_OpenCodeRunsInAContainer(t *testing.T) {
	t.Parallel()
	dockertest.Engine(t)
	testenv.Program(t, testenv.Clients, "opencode")
	forgerig, err := exec.LookPath("forgerig")
	require.NoError(t, err)
	rig := harness.New(t, harness.World("model: [{expect: GEMINI_OPENCODE_OK, say: GEMINI_OPENCODE_OK}]"))

	cmd := rig.Command(testenv.Program(t, testenv.Clients, "make"), "-C", "..", "test-vertex-gemini-opencode", "FORGERIG="+forgerig)
	cmd.Env = append(cmd.Env, "FORGERIG_GATEWAY_URL=", "FORGERIG_SANDBOX=")
	cmd.Env = append(cmd.Env, dockerSettings()...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Contains(t, string(out), "Running: opencode agent, gemini-2.5-pro, container sandbox.\nGEMINI_OPENCODE_OK\nRESULT: PASS\n")
	rig.RequireCount(1, "inference", "host=aiplatform.googleapis.com", "body.stream=true", "header.User-Agent~opencode")
}

// dockerSettings are the variables that find the engine, which a rig does not pass on.
func dockerSettings() (settings []string) {
	for _, variable := range os.Environ() {
		if strings.HasPrefix(variable, "DOCKER_") {
			settings = append(settings, variable)
		}
	}
	return settings
}

func TestDockerImage_HoldsAWorkingForgerig(t *testing.T) {
	t.Parallel()
	dockertest.Engine(t)
	docker := testenv.Program(t, testenv.Docker, "docker")
	forgerig, err := exec.LookPath("forgerig")
	require.NoError(t, err)
	const image = "forgerig-image-test"
	t.Cleanup(func() { _ = exec.Command(docker, "rmi", "--force", image).Run() })
	out, err := exec.Command("../scripts/build-image.sh", forgerig, image).CombinedOutput()
	require.NoError(t, err, "%s", out)

	rig := harness.New(t, harness.World("model: [{say: GEMINI_OPENCODE_OK}]"))
	cmd := rig.Command(forgerig, "smoke", "vertex", "--image", image)
	cmd.Env = append(cmd.Env, dockerSettings()...)
	out, err = cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Contains(t, string(out), "container sandbox.\nGEMINI_OPENCODE_OK\nRESULT: PASS\n")
}
