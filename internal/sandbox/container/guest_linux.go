package container

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/forgerig/forgerig/internal/docker"
	"github.com/forgerig/forgerig/internal/relay"
	"github.com/forgerig/forgerig/internal/sandbox"
	"github.com/forgerig/forgerig/internal/seal"
	"github.com/forgerig/forgerig/internal/tunnel"
)

// everyOther, as a process id, stands for each process of the container but this one.
const everyOther = -1

// serve is the first process of a sandbox's container.
func serve(host *tunnel.Tunnel) {
	if os.Getpid() != 1 {
		panic("a sandbox's guest must be the first process of a container") // or everyOther would mean the host's
	}
	// The command is the same user, and must be able neither to open the tunnel nor to end this process.
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)

	var ended atomic.Bool // the latest job's command has, and so have all the processes that it started
	wipe.Handle(host, func(tunnel.None) (tunnel.None, error) {
		if !ended.Swap(false) {
			return false, errors.New("the command has not ended")
		}
		return true, wipeContainer()
	})
	host.Serve(streamJob, func(conn net.Conn) {
		t := tunnel.Guest(conn)
		serveJob(t, &ended)
		<-t.Context().Done()
	})
}

func serveJob(t *tunnel.Tunnel, ended *atomic.Bool) {
	placed := receiveTree(t, streamPayloads, sandbox.Root, docker.MaxMemory)
	run.Handle(t, func(c command) (int, error) {
		defer ended.Store(true)
		return execute(t, c, placed)
	})
	terminate.Handle(t, func(tunnel.None) (tunnel.None, error) { return true, unix.Kill(everyOther, unix.SIGTERM) })
	kill.Handle(t, func(tunnel.None) (tunnel.None, error) { return true, unix.Kill(everyOther, unix.SIGKILL) })
	fetch.Handle(t, func(names []string) (tunnel.None, error) {
		return true, sendTree(t, streamOutputs, sandbox.Root, names)
	})
}

// execute runs the command, ends whatever it leaves behind, and returns its exit status.
func execute(t *tunnel.Tunnel, c command, placed error) (int, error) {
	var output sync.WaitGroup
	defer output.Wait()
	stdin, inErr := pipeFrom(t, streamStdin)
	stdout, outErr := pipeTo(t, streamStdout, &output)
	stderr, errErr := pipeTo(t, streamStderr, &output)
	cmd := &exec.Cmd{
		Args: c.Argv, Env: append(os.Environ(), c.Env...), Dir: sandbox.Root,
		Stdin: stdin, Stdout: stdout, Stderr: stderr, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	proxy, listenErr := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", sandbox.ProxyPort))
	if listenErr == nil {
		defer proxy.Close()
		go relay.Serve(t.Context(), proxy, sandbox.IdentifyCallers(tellCallers(t.Dialer(streamGateway)), c.Programs, os.Getpid))
	}
	err := cmp.Or(placed, inErr, outErr, errErr, listenErr, os.WriteFile(caFile, c.CA, 0o444))
	if err == nil {
		cmd.Path, err = sandbox.LookPath(c.Argv[0], cmd.Env)
	}
	if err == nil {
		err = cmd.Start()
	}
	if err = errors.Join(err, stdin.Close(), stdout.Close(), stderr.Close()); err != nil {
		return 0, err
	}
	defer func() { _ = cmd.Process.Release() }()
	status := seal.Reap(cmd.Process.Pid)
	_ = unix.Kill(everyOther, unix.SIGKILL) // there may be none
	return status, nil
}

// pipeFrom returns a pipe that yields what a stream does.
func pipeFrom(t *tunnel.Tunnel, stream string) (*os.File, error) {
	conn, acceptErr := t.Listen(stream).Accept()
	r, w, err := os.Pipe()
	if err := cmp.Or(acceptErr, err); err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(w, conn)
		_ = w.Close()
	}()
	return r, nil
}

// pipeTo returns a pipe that feeds a stream, and that breaks if the other end closes the stream.
func pipeTo(t *tunnel.Tunnel, stream string, copying *sync.WaitGroup) (*os.File, error) {
	conn, acceptErr := t.Listen(stream).Accept()
	r, w, err := os.Pipe()
	if err := cmp.Or(acceptErr, err); err != nil {
		return nil, err
	}
	hangUp := func() { _, _ = r.Close(), conn.Close() }
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		hangUp()
	}()
	copying.Go(func() {
		_, _ = io.Copy(conn, r)
		hangUp()
	})
	return w, nil
}
