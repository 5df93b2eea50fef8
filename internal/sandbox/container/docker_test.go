package container

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/docker"
	"github.com/forgerig/forgerig/internal/docker/dockertest"
	"github.com/forgerig/forgerig/internal/sandbox"
	"github.com/forgerig/forgerig/internal/testenv"
)

func TestDockerSandboxCannotReachTheBridge(t *testing.T) {
	b := dockerBench(t)
	_, api := dockertest.Engine(t)
	bridge, err := api.NetworkInspect(t.Context(), "bridge", client.NetworkInspectOptions{})
	require.NoError(t, err)
	ipam := bridge.Network.IPAM.Config[0]
	address := ipam.Gateway
	if !address.IsValid() {
		address = ipam.Subnet.Addr().Next()
	}
	if own, _ := net.InterfaceAddrs(); !strings.Contains(fmt.Sprint(own), address.String()+"/") {
		testenv.Missing(t, testenv.Docker, "the engine's bridge is not on this machine")
	}
	url, hits := countingServer(t, address.String())
	_, err = b.run(t, sandbox.Spec{Argv: []string{"curl", "--noproxy", "*", url}})
	assert.EqualError(t, err, "exit status 7")
	assert.Zero(t, hits.Load())
}

func TestDockerSandboxIsBoundedAndShowsNothingToInspect(t *testing.T) {
	b := dockerBench(t)
	_, api := dockertest.Engine(t)
	var inspected client.ContainerInspectResult
	_, err := b.run(t, sandbox.Spec{
		Argv: []string{"echo", "an-argument"}, Env: []string{"NAME=a-value"},
		Stdout: onWrite(func() (err error) {
			inspected, err = api.ContainerInspect(t.Context(), dockertest.Containers(t, os.Getpid())[0].ID, client.ContainerInspectOptions{})
			return err
		}),
	})
	require.NoError(t, err)
	assert.NotRegexp(t, "an-argument|a-value|proxy-password", string(inspected.Raw))
	host := inspected.Container.HostConfig
	assert.Equal(t, "65532:65532", inspected.Container.Config.User)
	assert.True(t, host.ReadonlyRootfs)
	assert.EqualValues(t, docker.MaxMemory, host.Memory)
	assert.EqualValues(t, docker.MaxTasks, *host.PidsLimit)
	assert.Empty(t, host.PortBindings)
	assert.Empty(t, host.Binds)
	assert.Equal(t, "none", host.LogConfig.Type)
}

func TestDockerSandboxPacksAScriptWithItsInterpreter(t *testing.T) {
	b := dockerBench(t)
	script := filepath.Join(t.TempDir(), "greet")
	require.NoError(t, os.WriteFile(script, []byte("#!/usr/bin/env bash\necho hello | rev"), 0o755))
	t.Setenv(EnvPrograms, "rev")
	out, err := b.run(t, sandbox.Spec{Argv: []string{script}})
	require.NoError(t, err, out)
	assert.Equal(t, "olleh\n", out)
}

func TestDockerSandboxRunsInTheUsersOwnImage(t *testing.T) {
	b := dockerBench(t)
	engine, _ := dockertest.Engine(t)
	own, err := engine.Image(t.Context(), docker.Contents{Programs: []string{"/bin/cat"}, Files: map[string][]byte{"/own": []byte("theirs")}})
	require.NoError(t, err)

	out, err := b.run(t, sandbox.Spec{Image: own.Tag, Argv: []string{"cat", "/own"}})
	require.NoError(t, err)
	assert.Equal(t, "theirs", out)
	out, err = b.run(t, sandbox.Spec{Image: own.Tag, Argv: []string{"forgerig", "-test.list=UsersOwn"}})
	require.NoError(t, err)
	assert.Contains(t, out, t.Name(), "forgerig means this very program")

	_, err = b.run(t, sandbox.Spec{Image: "absent.invalid/agent:1", Argv: []string{"true"}})
	assert.ErrorContains(t, err, "forgerig pulls nothing: run `docker pull absent.invalid/agent:1` first")
}

func TestDockerSandboxPacksLibrariesThatLieBesideAProgram(t *testing.T) {
	b := dockerBench(t)
	compiler := testenv.Program(t, testenv.Docker, "cc")
	build := exec.Command("sh", "-ec", `mkdir bin lib
		echo 'int answer(void) { return 42; }' | $0 -xc -shared -fPIC -o lib/libanswer.so -
		echo 'int answer(void); int main(void) { return answer(); }' | $0 -xc -o bin/ask - -Llib -lanswer '-Wl,-rpath,$ORIGIN/../lib'`, compiler)
	build.Dir = t.TempDir()
	out, err := build.CombinedOutput()
	require.NoError(t, err, string(out))
	_, err = b.run(t, sandbox.Spec{Argv: []string{filepath.Join(build.Dir, "bin", "ask")}})
	assert.EqualError(t, err, "exit status 42")
}
