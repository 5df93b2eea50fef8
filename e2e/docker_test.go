//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/docker"
	"github.com/forgerig/forgerig/internal/docker/dockertest"
)

func onDocker(args ...string) *exec.Cmd {
	return exec.Command("forgerig", append([]string{"test", "--backend", "docker"}, args...)...)
}

func TestDockerBackendPassesTheSameScenarios(t *testing.T) {
	dockertest.Engine(t)
	t.Parallel()
	run := onDocker("../testdata/basics", "../testdata/backends", "../testdata/review/direct.txtar")
	out, err := run.CombinedOutput()
	require.NoError(t, err, string(out))
	assert.Regexp(t, `\d+ passed, 0 failed in .* on the docker backend`, string(out))
	assert.Empty(t, dockertest.Containers(t, run.Process.Pid))
}

func TestDockerBackendFailsTheSameScenarios(t *testing.T) {
	dockertest.Engine(t)
	t.Parallel()
	const scenario = "testdata/failing/backends/model-checks.txtar"
	run := onDocker(scenario)
	out, err := run.CombinedOutput()
	require.EqualError(t, err, "exit status 1")
	for _, line := range pinnedLines(t, scenario) {
		assert.Contains(t, string(out), line)
	}
	assert.Empty(t, dockertest.Containers(t, run.Process.Pid))
}

// heldScenario writes a scenario whose sandbox calls the test, and waits. Its container's id arrives on the channel.
func heldScenario(t *testing.T) (path string, sandboxID <-chan string) {
	calls := make(chan string, 1)
	host := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { calls <- r.URL.RawQuery }))
	t.Cleanup(host.Close)
	path = filepath.Join(t.TempDir(), "held.txtar")
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, `
sandbox --policy policy.yaml sh -c 'curl -fsS http://host.openshell.internal:%[1]d/?$(uname -n) && exec sleep 100'
-- policy.yaml --
version: 1
network_policies:
  test: {endpoints: [{host: host.openshell.internal, port: %[1]d, protocol: rest, access: read-only}]}
`, host.Listener.Addr().(*net.TCPAddr).Port), 0o644))
	return path, calls
}

func TestDockerBackendLeavesNothingAfterASignal(t *testing.T) {
	_, api := dockertest.Engine(t)
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			scenario, called := heldScenario(t)
			run, temp := onDocker(scenario), shortTempDir(t)
			run.Env, run.Stdout, run.Stderr = append(os.Environ(), "TMPDIR="+temp), os.Stderr, os.Stderr
			require.NoError(t, run.Start())
			ended := make(chan error, 1)
			go func() { ended <- run.Wait() }()
			var sandboxID string
			select {
			case sandboxID = <-called:
			case err := <-ended:
				t.Fatalf("the run ended before its sandbox called: %v", err)
			}
			var roles []string
			for _, c := range dockertest.Containers(t, run.Process.Pid) {
				roles = append(roles, c.Labels[docker.Label])
				assert.Empty(t, c.Ports)
				assert.Equal(t, "none", c.HostConfig.NetworkMode)
			}
			assert.ElementsMatch(t, []string{"inference", "gateway", "sandbox"}, roles)

			require.NoError(t, run.Process.Signal(signal))
			require.Error(t, <-ended)
			allGone := func() bool {
				_, err := api.ContainerInspect(t.Context(), sandboxID, client.ContainerInspectOptions{})
				return errdefs.IsNotFound(err) && len(dockertest.Containers(t, run.Process.Pid)) == 0
			}
			if signal == syscall.SIGKILL {
				assert.Eventually(t, allGone, time.Minute, 50*time.Millisecond)
				next := exec.Command("forgerig", "run", "true")
				next.Env = run.Env
				require.NoError(t, next.Run())
			} else {
				assert.True(t, allGone())
			}
			left, err := os.ReadDir(temp)
			require.NoError(t, err)
			assert.Empty(t, left)
		})
	}
}

// shortTempDir is a temporary folder with room for a socket's name, which t.TempDir's may lack.
func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func TestBackendDockerSaysHowToGetAnEngine(t *testing.T) {
	t.Parallel()
	run := onDocker("../testdata/basics")
	run.Env = append(os.Environ(), "DOCKER_HOST=unix://"+shortTempDir(t)+"/none.sock")
	out, err := run.CombinedOutput()
	require.EqualError(t, err, "exit status 2")
	assert.Contains(t, string(out), "install and start one")
}

func TestDockerContainerThatDiesFailsTheRun(t *testing.T) {
	_, api := dockertest.Engine(t)
	t.Parallel()
	run := exec.Command("forgerig", "run", "--backend", "docker", "sh", "-c", "echo; read go; curl -s https://api.openai.com/v1/models; true")
	var diagnostics bytes.Buffer
	run.Stderr = &diagnostics
	stdin, err := run.StdinPipe()
	require.NoError(t, err)
	stdout, err := run.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, run.Start())
	_, err = stdout.Read(make([]byte, 1))
	require.NoError(t, err)
	for _, c := range dockertest.Containers(t, run.Process.Pid) {
		_, err := api.ContainerRemove(t.Context(), c.ID, client.ContainerRemoveOptions{Force: true})
		require.NoError(t, err)
	}
	require.NoError(t, stdin.Close())
	require.EqualError(t, run.Wait(), "exit status 1")
	assert.Contains(t, diagnostics.String(), "the inference container failed")
}
