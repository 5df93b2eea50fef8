package harness_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/harness"
)

// watchedTest claims an outcome, and keeps what is logged.
type watchedTest struct {
	testing.TB
	failed bool
	log    []string
}

func (w *watchedTest) Failed() bool { return w.failed }

func (w *watchedTest) Logf(format string, args ...any) {
	w.log = append(w.log, fmt.Sprintf(format, args...))
}

func TestNew_ExplainsRefusalsOnlyToATestThatFailed(t *testing.T) {
	t.Parallel()
	world := filepath.Join(t.TempDir(), "world.yaml")
	require.NoError(t, os.WriteFile(world, []byte("repos: {alice/notes: {}}"), 0o600))
	for failed, want := range map[bool][]string{
		false: nil,
		true:  {"forgerig: refused #1 github POST " + comments + " 404 actor=alice rule=not-found: no repository acme/shop (known: alice/notes)"},
	} {
		watched := &watchedTest{failed: failed}
		t.Run(fmt.Sprint("failed=", failed), func(t *testing.T) {
			watched.TB = t
			status, err := comment(t.Context(), harness.New(watched, harness.WorldFile(world)))
			require.NoError(t, err)
			assert.Equal(t, http.StatusNotFound, status)
		})
		assert.Equal(t, want, watched.log)
	}
}
