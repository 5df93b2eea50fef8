package container

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/certgen"
	"github.com/forgerig/forgerig/internal/docker/dockertest"
	"github.com/forgerig/forgerig/internal/proxy"
	"github.com/forgerig/forgerig/internal/relay"
	"github.com/forgerig/forgerig/internal/sandbox"
	"github.com/forgerig/forgerig/internal/testenv"
)

// confining holds what both kinds of sandbox that confine their command must do alike.
var confining = map[string]func(*testing.T, *bench){
	"streams and status":   testStreams,
	"payloads and outputs": testFiles,
	"links are refused":    testLinks,
	"the only way out":     testWayOut,
	"no privileges":        testPrivileges,
	"time limit":           testTimeLimit,
	"refused output":       testRefusedOutput,
	"missing program":      testMissingProgram,
}

func TestNamespaceSandbox(t *testing.T) {
	runner, err := sandbox.New(sandbox.Namespace)
	if err != nil {
		testenv.Missing(t, testenv.Sealed, err.Error())
	}
	for name, test := range confining {
		t.Run(name, func(t *testing.T) { test(t, newBench(t, runner)) })
	}
}

func TestDockerSandbox(t *testing.T) {
	for name, test := range confining {
		t.Run(name, func(t *testing.T) { test(t, dockerBench(t)) })
	}
}

// bench is a runner behind a stand-in for the gateway, which answers for every host.
type bench struct {
	runner sandbox.Runner
	proxy  sandbox.Proxy
}

func dockerBench(t *testing.T) *bench {
	t.Helper()
	engine, _ := dockertest.Engine(t)
	t.Cleanup(func() { assert.NoError(t, engine.Sweep(context.Background())) })
	return newBench(t, leavesNothing{runner{engine}, t})
}

type leavesNothing struct {
	sandbox.Runner
	t *testing.T
}

func (r leavesNothing) Run(ctx context.Context, spec sandbox.Spec) error {
	defer func() { assert.Empty(r.t, dockertest.Containers(r.t, os.Getpid())) }()
	return r.Runner.Run(ctx, spec)
}

func newBench(t *testing.T, runner sandbox.Runner) *bench {
	t.Helper()
	ca, err := certgen.NewCA()
	require.NoError(t, err)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := proxy.New(proxy.Config{CA: ca})
	t.Cleanup(func() { _ = server.Close() })
	inside := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/info/refs") {
			fmt.Fprintf(w, "%040d\trefs/heads/main\n", 1)
		} else {
			fmt.Fprintln(w, "gateway saw", r.Host)
		}
	})
	server.Serve(l, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _ = server.Intercept(w, r, inside) }))
	return &bench{runner, sandbox.Proxy{Dial: relay.To("tcp", l.Addr().String()), Token: "proxy-password", CA: ca.CertPEM()}}
}

// run runs a spec, and returns its output unless it has a writer of its own.
func (b *bench) run(t *testing.T, spec sandbox.Spec) (string, error) {
	t.Helper()
	var out bytes.Buffer
	if spec.Stdout == nil {
		spec.Stdout = &out
	}
	if spec.Stderr == nil {
		spec.Stderr = &out
	}
	spec.Proxy = b.proxy
	err := b.runner.Run(t.Context(), spec)
	return out.String(), err
}

func sh(script string) []string { return []string{"sh", "-c", script} }

func testStreams(t *testing.T, b *bench) {
	t.Setenv("HOST_ONLY", "secret")
	input := strings.Repeat("\x10\x11\x00line\n", 200_000) // with the keys that detach a terminal from a container
	var diagnostics bytes.Buffer
	out, err := b.run(t, sandbox.Spec{
		Argv: sh(`cat; echo "$PWD $HOME $GIVEN [$HOST_ONLY]" >&2; sleep 60 & exit 3`),
		Env:  []string{"GIVEN=yes"}, Stdin: strings.NewReader(input), Stderr: &diagnostics,
	})
	assert.EqualError(t, err, "exit status 3")
	assert.True(t, input == out, "the input comes back whole")
	assert.Equal(t, "/sandbox /home/sandbox yes []\n", diagnostics.String())
}

func testFiles(t *testing.T, b *bench) {
	dir := t.TempDir()
	out, err := b.run(t, sandbox.Spec{
		Argv: []string{"/sandbox/bin/job"},
		Payloads: []sandbox.Payload{
			{Destination: "/sandbox/bin/job", Mode: 0o755, Content: []byte("#!/bin/sh\nmkdir -p out/deep; tr a-z A-Z <in >out/deep/é; touch ~/a /tmp/b; exit 1")},
			{Destination: "/sandbox/in", Content: []byte("text")},
		},
		Outputs: []sandbox.Output{
			{Source: "/sandbox/out", Destination: filepath.Join(dir, "out")},
			{Source: "/sandbox/absent", Destination: filepath.Join(dir, "absent"), Optional: true},
		},
	})
	assert.EqualError(t, err, "exit status 1")
	assert.Empty(t, out)
	content, err := os.ReadFile(filepath.Join(dir, "out", "deep", "é"))
	require.NoError(t, err)
	assert.Equal(t, "TEXT", string(content))
}

func testLinks(t *testing.T, b *bench) {
	host, fetched := t.TempDir(), filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(filepath.Join(host, "key"), []byte("secret"), 0o644))
	_, err := b.run(t, sandbox.Spec{
		Argv:    []string{"ln", "-s", host, "out"},
		Outputs: []sandbox.Output{{Source: "/sandbox/out/key", Destination: fetched}},
	})
	assert.ErrorContains(t, err, "/sandbox/out is a link")
	assert.NoFileExists(t, fetched)
}

// countingServer listens at an address of this machine, and counts who gets there.
func countingServer(t *testing.T, address string) (url string, hits *atomic.Int32) {
	t.Helper()
	hits = new(atomic.Int32)
	l, err := net.Listen("tcp", net.JoinHostPort(address, "0"))
	require.NoError(t, err)
	server := &httptest.Server{Listener: l, Config: &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Add(1) })}}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL, hits
}

func testWayOut(t *testing.T, b *bench) {
	url, hits := countingServer(t, "127.0.0.1")
	out, err := b.run(t, sandbox.Spec{Argv: sh(`
		curl -sS https://forge.test/
		git ls-remote https://forge.test/r.git main | cut -f2
		curl -s --noproxy '*' ` + url + `; echo $?
		grep -c : /proc/net/dev`)})
	require.NoError(t, err, out)
	assert.Equal(t, "gateway saw forge.test\nrefs/heads/main\n7\n1\n", out)
	assert.Zero(t, hits.Load())
}

func testPrivileges(t *testing.T, b *bench) {
	keys := t.TempDir()
	t.Setenv("PATH", os.Getenv("PATH")+":"+keys)
	out, err := b.run(t, sandbox.Spec{Argv: sh(`
		grep -E 'CapPrm|CapBnd|NoNewPrivs' /proc/self/status | cut -f2
		for path in ` + keys + ` /etc/shadow /run/docker.sock; do test ! -e $path || echo sees $path; done
		for path in /x /usr/bin/x /etc/x; do ! touch $path 2>/dev/null || echo writes $path; done
		cat /proc/1/environ 2>/dev/null; true`)})
	require.NoError(t, err)
	assert.Equal(t, "0000000000000000\n0000000000000000\n1\n", out)
}

type onWrite func() error

func (f onWrite) Write(p []byte) (int, error) { return len(p), f() }

func testTimeLimit(t *testing.T, b *bench) {
	_, err := b.run(t, sandbox.Spec{Argv: sh("trap '' TERM; sleep 60"), Timeout: 100 * time.Millisecond, Grace: 50 * time.Millisecond})
	assert.ErrorIs(t, err, sandbox.ErrTimeout)

	ctx, cancel := context.WithCancelCause(t.Context())
	var out bytes.Buffer
	err = b.runner.Run(ctx, sandbox.Spec{
		Argv: sh("trap 'echo asked to stop; exit' TERM; sleep 60 & echo ready >&2; wait"), Proxy: b.proxy, Grace: time.Minute,
		Stdout: &out, Stderr: onWrite(func() error { cancel(io.ErrNoProgress); return nil }),
	})
	assert.ErrorIs(t, err, io.ErrNoProgress)
	assert.Equal(t, "asked to stop\n", out.String())
}

func testRefusedOutput(t *testing.T, b *bench) {
	full := errors.New("too much output")
	_, err := b.run(t, sandbox.Spec{Argv: []string{"cat", "/dev/zero"}, Stdout: onWrite(func() error { return full })})
	assert.ErrorIs(t, err, full)
}

func testMissingProgram(t *testing.T, b *bench) {
	_, err := b.run(t, sandbox.Spec{Argv: []string{"no-such-program"}})
	assert.ErrorContains(t, err, `run "no-such-program": executable file not found`)
	_, err = b.run(t, sandbox.Spec{Argv: []string{"/sandbox/absent"}})
	assert.ErrorContains(t, err, "/sandbox/absent: no such file or directory")
}
