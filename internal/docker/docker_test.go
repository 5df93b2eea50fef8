package docker_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/docker"
	"github.com/forgerig/forgerig/internal/docker/dockertest"
	"github.com/forgerig/forgerig/internal/tunnel"
)

const (
	idle     docker.Role = "idle"
	crashing docker.Role = "crashing"
)

// TestMain doubles as a run that starts a container and waits to be killed.
func TestMain(m *testing.M) {
	idle.Play(func(*tunnel.Tunnel) {})
	if len(os.Args) == 3 && os.Args[2] == string(crashing) {
		panic("last words")
	}
	if len(os.Args) == 2 && os.Args[1] == "hold" {
		engine, err := docker.Connect()
		if err == nil {
			_, err = start(engine, idle)
		}
		fmt.Println(err)
		_, _ = os.Stdin.Read(make([]byte, 1))
		return
	}
	m.Run()
}

func start(engine *docker.Engine, role docker.Role) (*docker.Container, error) {
	image, err := engine.Image(context.Background(), docker.Contents{})
	if err != nil {
		return nil, err
	}
	return engine.Start(context.Background(), image, role)
}

// otherRun starts a run in a process of its own, and returns it with what it said of its container.
func otherRun(t *testing.T, env ...string) (*exec.Cmd, string) {
	t.Helper()
	run := exec.Command(os.Args[0], "hold")
	run.Env = append(os.Environ(), env...)
	_, err := run.StdinPipe()
	require.NoError(t, err)
	out, err := run.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, run.Start())
	t.Cleanup(func() { kill(run) })
	said, _, err := bufio.NewReader(out).ReadLine()
	require.NoError(t, err)
	return run, string(said)
}

func kill(run *exec.Cmd) {
	_ = run.Process.Kill()
	_ = run.Wait()
}

func TestAMissingEngineSaysHowToGetOne(t *testing.T) {
	_, said := otherRun(t, "DOCKER_HOST=unix://"+filepath.ToSlash(t.TempDir())+"/none.sock")
	assert.Regexp(t, `^no Docker engine answers \(.*none\.sock.*\): install and start one`, said)
}

func TestDockerContainerEndsByItselfAfterSIGKILL(t *testing.T) {
	dockertest.Engine(t)
	run, said := otherRun(t)
	require.Len(t, dockertest.Containers(t, run.Process.Pid), 1, said)
	kill(run)
	assert.Eventually(t, func() bool { return len(dockertest.Containers(t, run.Process.Pid)) == 0 }, time.Minute, 50*time.Millisecond)
}

func TestDockerNextRunSweepsWhatIsStuckAndSparesTheLiving(t *testing.T) {
	engine, api := dockertest.Engine(t)
	live, err := start(engine, idle)
	require.NoError(t, err)
	defer live.Close()
	dead, _ := otherRun(t)
	_, err = api.ContainerPause(t.Context(), dockertest.Containers(t, dead.Process.Pid)[0].ID, client.ContainerPauseOptions{})
	require.NoError(t, err)
	kill(dead)
	require.Len(t, dockertest.Containers(t, dead.Process.Pid), 1)

	otherRun(t)
	assert.Empty(t, dockertest.Containers(t, dead.Process.Pid))
	assert.Len(t, dockertest.Containers(t, os.Getpid()), 1)
}

func TestDockerGuestThatCrashesIsQuotedAndRemoved(t *testing.T) {
	engine, _ := dockertest.Engine(t)
	_, err := start(engine, crashing)
	assert.ErrorContains(t, err, "panic: last words")
	assert.Empty(t, dockertest.Containers(t, os.Getpid()))
}

func TestDockerImagesAreCachedByContent(t *testing.T) {
	engine, api := dockertest.Engine(t)
	id := func(script string) string {
		path := filepath.Join(t.TempDir(), "tool")
		require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o755))
		image, err := engine.Image(t.Context(), docker.Contents{Programs: []string{path}})
		require.NoError(t, err)
		found, err := api.ImageInspect(t.Context(), image.Tag)
		require.NoError(t, err)
		return found.ID
	}
	first := id("echo 1")
	assert.Equal(t, first, id("echo 1"), "the same content, from another place and time")
	assert.NotEqual(t, first, id("echo 2"))
}

func TestDockerNotesNoticeAProgramThatChanged(t *testing.T) {
	engine, _ := dockertest.Engine(t)
	t.Setenv(docker.EnvImageNotes, t.TempDir())
	path := filepath.Join(t.TempDir(), "tool")
	var tags []string
	for _, script := range []string{"echo 1", "", "echo 2"} {
		if script != "" {
			require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o755))
		}
		image, err := engine.Image(t.Context(), docker.Contents{Programs: []string{path}})
		require.NoError(t, err)
		tags = append(tags, image.Tag)
	}
	assert.Equal(t, tags[0], tags[1])
	assert.NotEqual(t, tags[0], tags[2])
}
