//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/docker/dockertest"
)

func mustRun(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	return strings.TrimSpace(string(out))
}

// useAsANewUser runs an installed binary in an empty folder, far from the checkout.
func useAsANewUser(t *testing.T, binary string) {
	dir := t.TempDir()
	assert.Regexp(t, `^forgerig version \S+$`, mustRun(t, dir, nil, binary, "--version"))
	assert.Contains(t, mustRun(t, dir, nil, binary, "completion", "bash"), "complete -o default")
	mustRun(t, dir, nil, binary, "init")
	assert.Contains(t, mustRun(t, dir, nil, binary, "test"), "1 passed, 0 failed")
	t.Run("docker", func(t *testing.T) {
		dockertest.Engine(t)
		assert.Regexp(t, `1 passed, 0 failed in .* on the docker backend`, mustRun(t, dir, nil, binary, "test", "--backend", "docker"))
	})
}

func TestInstall_FromTheArchive(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	archive := mustRun(t, "..", nil, "scripts/dist.sh", dir, "linux/"+runtime.GOARCH)
	mustRun(t, dir, nil, "tar", "-xzf", archive, "--strip-components=1")
	assert.FileExists(t, filepath.Join(dir, "NOTICE"))
	useAsANewUser(t, filepath.Join(dir, "forgerig"))
}

func TestInstall_FromAGitURL(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("../.git"); err != nil {
		t.Skip("the source is no git checkout")
	}
	checkout, err := filepath.Abs("..")
	require.NoError(t, err)
	clone, bin := t.TempDir(), t.TempDir()
	mustRun(t, clone, nil, "git", "clone", "--quiet", "--depth=1", "file://"+checkout, ".")
	mustRun(t, clone, []string{"GOBIN=" + bin}, "go", "install", "./cmd/forgerig")
	require.NoError(t, os.RemoveAll(clone))
	useAsANewUser(t, filepath.Join(bin, "forgerig"))
}
