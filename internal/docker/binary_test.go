package docker

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/testenv"
)

func TestALinuxBuildIsTakenFromBesideTheProgram(t *testing.T) {
	dir := t.TempDir()
	shipped := filepath.Join(dir, "forgerig-linux-arm64")
	require.NoError(t, os.WriteFile(shipped, nil, 0o755))
	found, err := linuxBuild(t.Context(), dir, "arm64")
	require.NoError(t, err)
	assert.Equal(t, shipped, found)

	t.Setenv("PATH", dir) // no Go to cross-build with
	_, err = linuxBuild(t.Context(), dir, "amd64")
	assert.ErrorContains(t, err, "put one at "+filepath.Join(dir, "forgerig-linux-amd64"))
}

func TestDockerLinuxBuildIsCrossBuiltAndStatic(t *testing.T) {
	if !testenv.Required(testenv.Docker) {
		t.Skip("this builds forgerig again; FORGERIG_REQUIRE=docker asks for it")
	}
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	require.NoError(t, err)
	t.Setenv("GOCACHE", strings.TrimSpace(string(cache)))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	built, err := linuxBuild(t.Context(), ".", runtime.GOARCH)
	require.NoError(t, err)
	loader, err := loaderOf(built)
	require.NoError(t, err)
	assert.Empty(t, loader)
}
