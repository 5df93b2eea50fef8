//go:build unix

package tempdir

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSweep_RemovesOnlyWhatADeadRunLeft(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	live, err := New()
	require.NoError(t, err)
	dead, err := New()
	require.NoError(t, err)
	lock, _ := claims.LoadAndDelete(dead)
	require.NoError(t, lock.(io.Closer).Close())
	usersOwn := filepath.Join(os.TempDir(), "forgerig-evidence")
	require.NoError(t, os.Mkdir(usersOwn, 0o700))

	sweep()
	assert.NoDirExists(t, dead)
	assert.DirExists(t, live)
	assert.DirExists(t, usersOwn)
	assert.NoError(t, Remove(live))
}
