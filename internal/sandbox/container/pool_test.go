package container

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/docker/dockertest"
	"github.com/forgerig/forgerig/internal/sandbox"
)

func pooledBench(t *testing.T) *bench {
	t.Helper()
	engine, _ := dockertest.Engine(t)
	dir, err := os.MkdirTemp("", "") // t.TempDir's name may be too long for a socket
	require.NoError(t, err)
	l, err := net.Listen("unix", filepath.Join(dir, "pool"))
	require.NoError(t, err)
	t.Setenv(EnvPool, l.Addr().String())
	pool := NewPool(engine, l)
	t.Cleanup(func() {
		assert.NoError(t, pool.Close())
		assert.NoError(t, os.RemoveAll(dir))
		assert.Empty(t, dockertest.Containers(t, os.Getpid()))
	})
	return newBench(t, runner{engine})
}

func TestDockerPooledSandbox(t *testing.T) {
	b := pooledBench(t)
	for name, test := range confining {
		t.Run(name, func(t *testing.T) { test(t, b) })
	}
	assert.Len(t, dockertest.Containers(t, os.Getpid()), 1)
}

func TestDockerPoolHandsOnNothingOfASandbox(t *testing.T) {
	b := pooledBench(t)
	t.Setenv(EnvPrograms, "ipcmk")
	const look = `uname -n; ls -ld /sandbox | cut -c1-10; find /sandbox /home /tmp /run /dev/shm | sort; grep -ls 'slee[p]' /proc/*/comm; echo "[$LEFT]"`
	run := func(script string, env ...string) string {
		out, err := b.run(t, sandbox.Spec{Argv: sh(script), Env: env})
		require.NoError(t, err, out)
		return out
	}
	fresh := run(look)
	run(`sleep 60 & for d in /sandbox ~ /tmp /run /dev/shm; do mkdir -p $d/.a/b; chmod 0 $d/.a; done; chmod 0 /sandbox`, "LEFT=over")
	assert.Equal(t, fresh, run(look), "the same container, as it was")

	run("ipcmk -M 1024")
	firstContainer, _, _ := strings.Cut(fresh, "\n")
	assert.NotContains(t, run(look), firstContainer, "a container that cannot be wiped is not lent again")
}
