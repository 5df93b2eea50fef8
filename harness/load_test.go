package harness_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/forgerig/forgerig/harness"
)

// postComment leaves the connection open, for the rig to close.
func postComment(rig *harness.Rig, api, text string) error {
	req, err := http.NewRequest(http.MethodPost, api+"/repos/acme/shop/issues/1/comments", strings.NewReader(`{"body":"`+text+`"}`))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+rig.Getenv("GITHUB_TOKEN"))
	resp, err := rig.Client().Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if _, err := io.Copy(io.Discard, resp.Body); err != nil || resp.StatusCode == http.StatusCreated {
		return err
	}
	return fmt.Errorf("POST a comment: %s", resp.Status)
}

func TestLoad_EachRequestOfManyClientsLeavesExactlyOneEntry(t *testing.T) {
	t.Parallel()
	const clients, each = 64, 70
	rig := harness.New(t)
	var group errgroup.Group
	for client := range clients {
		group.Go(func() (err error) {
			for i := 0; i < each && err == nil; i++ {
				err = postComment(rig.Rig, "https://api.github.com", strconv.Itoa(client*each+i))
			}
			return err
		})
	}
	require.NoError(t, group.Wait())

	require.Equal(t, clients*each, rig.Ledger().Len())
	bodies := map[string]bool{}
	for e := range rig.Ledger().All() {
		require.Contains(t, string(e.Response), strings.Trim(string(e.Body), "{}"), "the response is another request's")
		bodies[string(e.Body)] = true
	}
	assert.Len(t, bodies, clients*each)
}

// It counts what the whole process holds, so it does not run in parallel.
func TestLoad_AThousandRigsLeaveNothingBehind(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it lists descriptors in /dev/fd")
	}
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	use := func(n int) {
		rig, err := harness.Start(harness.Config{})
		require.NoError(t, err)
		api, text := []string{"https://api.github.com", rig.GitHubURL + "/api/v3"}[n%2], "Thanks"
		require.NoError(t, postComment(rig, api, text))
		if n%100 == 0 { // git runs, and the ledger goes to disk
			for i := range 5 {
				require.NoError(t, postComment(rig, api, strings.Repeat(strconv.Itoa(i), 60_000)))
			}
			require.NoError(t, rig.Run(t.Context(), harness.Command{Args: []string{"api", "alice", "GET", "/repos/acme/shop/pulls/1"}}, io.Discard))
		}
		require.NoError(t, rig.Check())
		require.NoError(t, rig.Close())
	}
	descriptors := func() int {
		open, _ := os.ReadDir("/dev/fd") // the listing's own descriptor may be gone by now
		return len(open)
	}
	use(0) // the runtime opens its poller once
	goroutinesBefore, descriptorsBefore := runtime.NumGoroutine(), descriptors()
	require.NotZero(t, descriptorsBefore)

	// A collection closes forgotten files, which would hide them. So each one follows a count.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	for n := range 1000 {
		if use(n); n%100 < 2 {
			settles(t, "descriptors", descriptors, descriptorsBefore)
			runtime.GC()
		}
	}
	settles(t, "descriptors", descriptors, descriptorsBefore)
	settles(t, "goroutines", runtime.NumGoroutine, goroutinesBefore)
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, files)
}

// settles waits for a count to fall, since net/http's goroutines end just after their connections.
func settles(t *testing.T, what string, count func() int, want int) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); count() > want; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1)
			t.Fatalf("%d %s, and %d before", count(), what, want)
		}
	}
}
