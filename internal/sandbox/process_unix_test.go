//go:build unix

package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// runScript returns what a shell script printed in a process sandbox, and checks that nothing is left of that.
func runScript(ctx context.Context, t *testing.T, script string, spec Spec) (string, error) {
	t.Helper()
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	var out strings.Builder
	spec.Argv, spec.Stderr = []string{"sh", "-c", script}, &out
	if spec.Stdout == nil {
		spec.Stdout = &out
	}
	err := processRunner{}.Run(ctx, spec)
	left, _ := os.ReadDir(temporary)
	assert.Empty(t, left)
	return out.String(), err
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestFilesGoInAndOut(t *testing.T) {
	host := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(host, "tools"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(host, "tools", "run"), []byte("#!/bin/sh\ncat \"$NOTE\" -"), 0o755))
	t.Setenv("HOST_SECRET", "x")
	out, err := runScript(t.Context(), t, `mkdir -p out/deep; /sandbox/bin/run >out/deep/copy; echo "$HOST_SECRET/sandboxed a/sandbox/b"; chmod 500 out; exit 3`, Spec{
		Env: []string{"NOTE=/sandbox/a/note"}, Stdin: strings.NewReader(" and input"),
		Payloads: []Payload{{Destination: "/sandbox/a/note", Content: []byte("a note")}, {Destination: "/sandbox/bin", Source: filepath.Join(host, "tools")}},
		Outputs:  []Output{{Source: "/sandbox/out", Destination: filepath.Join(host, "new", "got")}, {Source: "/sandbox/absent", Optional: true}},
	})
	assert.EqualError(t, err, "exit status 3")
	assert.Equal(t, "/sandboxed a/sandbox/b\n", out)
	got, err := os.ReadFile(filepath.Join(host, "new", "got", "deep", "copy"))
	require.NoError(t, err)
	assert.Equal(t, "a note and input", string(got))
}

func TestOutputsFollowNoLinkAndOverwriteNothing(t *testing.T) {
	host := t.TempDir()
	kept := filepath.Join(host, "kept")
	require.NoError(t, os.WriteFile(kept, []byte("ours"), 0o600))
	for script, c := range map[string]struct{ source, destination, want string }{
		"ln -s " + kept + " a":           {"a", "1", "link"},
		"ln -s " + host + " d":           {"d/kept", "2", ""},
		"mkdir d; ln -s " + kept + " d/": {"d", "3", "not a regular file"},
		"mkfifo a":                       {"a", "4", "not a regular file"},
		"true":                           {"a", "5", "did not write it"},
		"echo theirs >a":                 {"a", "kept", "file exists"},
	} {
		_, err := runScript(t.Context(), t, script, Spec{Outputs: []Output{{Source: Root + "/" + c.source, Destination: filepath.Join(host, c.destination)}}})
		assert.ErrorContains(t, err, c.want, script)
	}
	fetched, _ := filepath.Glob(filepath.Join(host, "[1245]"))
	assert.Empty(t, fetched)
	assert.NoFileExists(t, filepath.Join(host, "3", "kept"))
	content, _ := os.ReadFile(kept)
	assert.Equal(t, "ours", string(content))
}

func TestPayloadsStayBelowTheRoot(t *testing.T) {
	for _, destination := range []string{"/etc/x", "/sandbox/../x", "/sandboxed/x", "x", "/sandbox//x"} {
		assert.ErrorContains(t, Stage(t.TempDir(), []Payload{{Destination: destination}}), "must be a plain path below /sandbox", destination)
	}
	outside, folder := t.TempDir(), t.TempDir()
	require.NoError(t, os.Symlink(outside, filepath.Join(folder, "link")))
	assert.Error(t, Stage(t.TempDir(), []Payload{{Destination: Root, Source: folder}, {Destination: Root + "/link/x"}}))
	assert.NoFileExists(t, filepath.Join(outside, "x"))
}

func TestTheTimeLimitEndsEvenAStubbornCommand(t *testing.T) {
	_, err := runScript(t.Context(), t, "trap '' TERM; sleep 600", Spec{Timeout: 200 * time.Millisecond, Grace: time.Millisecond})
	assert.ErrorIs(t, err, ErrTimeout)
}

func TestCancellingLetsTheCommandFinishUp(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("told to stop")
	out, err := runScript(ctx, t, "trap 'echo tidied >&2; exit 0' TERM; echo ready; while :; do sleep 0.01; done", Spec{
		Stdout: writerFunc(func(p []byte) (int, error) { cancel(cause); return len(p), nil }),
	})
	assert.ErrorIs(t, err, cause)
	assert.Contains(t, out, "tidied")
}

func TestBackgroundProcessesEndWithTheCommand(t *testing.T) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer w.Close()
	_, err = runScript(t.Context(), t, "exec 3<&0; sleep 600 <&3 &", Spec{Stdin: r})
	require.NoError(t, err)
	require.NoError(t, r.Close())
	assert.Eventually(t, func() bool { _, err := w.WriteString("."); return err != nil }, 10*time.Second, 5*time.Millisecond, "something still holds the pipe")
}

func TestRefusedOutputStopsTheCommand(t *testing.T) {
	_, err := runScript(t.Context(), t, "exec yes", Spec{Stdout: writerFunc(func([]byte) (int, error) { return 0, io.ErrShortWrite })})
	assert.ErrorIs(t, err, io.ErrShortWrite)
}
