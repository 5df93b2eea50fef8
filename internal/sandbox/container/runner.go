// Package container is the kind of sandbox that is a Docker container. Importing it registers the kind.
package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/forgerig/forgerig/internal/docker"
	"github.com/forgerig/forgerig/internal/sandbox"
	"github.com/forgerig/forgerig/internal/tempdir"
	"github.com/forgerig/forgerig/internal/tunnel"
)

const role docker.Role = "sandbox"

const caFile = "/run/ca.pem"

// The streams between the runner and its guest.
const (
	streamGateway  = "gateway"
	streamPayloads = "payloads"
	streamOutputs  = "outputs"
	streamStdin    = "stdin"
	streamStdout   = "stdout"
	streamStderr   = "stderr"
)

// What the runner asks of its guest.
const (
	run       tunnel.Func[command, int]             = "run"
	terminate tunnel.Func[tunnel.None, tunnel.None] = "terminate"
	kill      tunnel.Func[tunnel.None, tunnel.None] = "kill"
	fetch     tunnel.Func[[]string, tunnel.None]    = "fetch"
)

// command is run once the payloads have arrived.
type command struct {
	Argv, Env []string
	CA        []byte
	Programs  []string // as in sandbox.Proxy
}

func init() {
	role.Play(serve)
	sandbox.Register(sandbox.Container, func() (sandbox.Runner, error) {
		engine, err := docker.Connect()
		return runner{engine}, err
	})
}

type runner struct{ engine *docker.Engine }

func (runner) Kind() string { return sandbox.Container }

func (r runner) Run(ctx context.Context, spec sandbox.Spec) (err error) {
	staged, err := os.MkdirTemp("", "forgerig-sandbox-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tempdir.Remove(staged)) }()
	if err := sandbox.Stage(staged, spec.Payloads); err != nil {
		return err
	}
	spec.Image = cmp.Or(spec.Image, os.Getenv(EnvImage))
	image, cmd, err := r.prepare(ctx, spec)
	if err != nil {
		return err
	}
	cmd.Env = slices.Concat(cmd.Env, []string{"HOME=" + sandbox.Home, sandbox.EnvRoot + "=" + sandbox.Root},
		sandbox.NoCallsHome, spec.Env, spec.Proxy.Environ(fmt.Sprintf("127.0.0.1:%d", sandbox.ProxyPort), caFile))
	cmd.CA, cmd.Programs = spec.Proxy.CA, spec.Proxy.Programs
	spec.Proxy.Dial = hearCallers(spec.Proxy.Dial)

	box, err := r.openJob(ctx, image, spec.Image != "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.end()) }()
	if err := sendTree(box.Tunnel, streamPayloads, staged, []string{"."}); err != nil {
		return box.explain(err)
	}
	stopRelay := spec.Proxy.Relay(box.Listen(streamGateway))
	err = supervise(ctx, box, cmd, spec)
	return errors.Join(err, stopRelay(), collect(box, spec.Outputs))
}

// supervise runs the command with the spec's streams and time limit.
func supervise(ctx context.Context, box job, cmd command, spec sandbox.Spec) error {
	ctx, cancel := spec.Limit(ctx)
	defer cancel()
	drained, err := connect(box.Tunnel, spec)
	if err != nil {
		return box.explain(err)
	}
	over, ended := context.WithCancel(context.Background())
	defer ended()
	stopped := context.AfterFunc(ctx, func() { stop(over, box.Tunnel, spec.GracePeriod()) })
	status, err := run.Call(box.Tunnel, cmd)
	switch {
	case !stopped():
		err = context.Cause(ctx)
	case err != nil && box.Context().Err() != nil:
		err = box.explain(err)
	case err == nil && status != 0:
		err = &sandbox.ExitError{Status: status}
	}
	return errors.Join(err, drained())
}

// stop asks the command to end, then has it killed, and in the end gives up on the guest.
func stop(over context.Context, t *tunnel.Tunnel, grace time.Duration) {
	for _, step := range []tunnel.Func[tunnel.None, tunnel.None]{terminate, kill} {
		go func() { _, _ = step.Call(t, true) }()
		select {
		case <-over.Done():
			return
		case <-time.After(grace):
			grace = sandbox.DefaultGrace
		}
	}
	_ = t.Close()
}

// connect opens the standard streams. The function that it returns waits for the end of the output.
func connect(t *tunnel.Tunnel, spec sandbox.Spec) (drained func() error, err error) {
	stdin, inErr := t.Open(streamStdin)
	stdout, outErr := t.Open(streamStdout)
	stderr, errErr := t.Open(streamStderr)
	if err := cmp.Or(inErr, outErr, errErr); err != nil {
		return nil, err
	}
	go func() {
		if spec.Stdin != nil {
			_, _ = io.Copy(stdin, spec.Stdin) // the command need not read it all
		}
		_ = stdin.Close()
	}()
	var writing sync.Mutex // the two streams may be one writer
	copied := make(chan error, 2)
	for from, to := range map[net.Conn]io.Writer{stdout: spec.Stdout, stderr: spec.Stderr} {
		go func() {
			_, err := io.Copy(lockedWriter{&writing, cmp.Or(to, io.Discard)}, from)
			_ = from.Close() // so that a command whose output is refused stops, and does not block
			copied <- err
		}()
	}
	return func() error { return errors.Join(<-copied, <-copied) }, nil
}

type lockedWriter struct {
	lock *sync.Mutex
	to   io.Writer
}

func (w lockedWriter) Write(p []byte) (int, error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	return w.to.Write(p)
}

// collect copies the outputs to a folder of the host as they are, links and all, for Collect to judge.
func collect(box job, outputs []sandbox.Output) (err error) {
	if len(outputs) == 0 {
		return nil
	}
	var names []string
	for _, output := range outputs {
		if name, err := sandbox.Relative(output.Source); err == nil { // Collect reports the others
			names = append(names, name)
		}
	}
	dir, err := os.MkdirTemp("", "forgerig-sandbox-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tempdir.Remove(dir)) }()
	sent := make(chan error, 1)
	go func() {
		_, err := fetch.Call(box.Tunnel, names)
		sent <- err
	}()
	if err := receiveTree(box.Tunnel, streamOutputs, dir, int64(len(names))*sandbox.MaxOutputBytes); err != nil {
		return fmt.Errorf("fetch the outputs: %w", err)
	}
	if err := <-sent; err != nil {
		return fmt.Errorf("fetch the outputs: %w", err)
	}
	return sandbox.Collect(os.DirFS(dir), outputs)
}
