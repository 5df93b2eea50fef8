package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/forgerig/forgerig/internal/proctree"
)

// drainTime is how long output may keep arriving from a process that left the command's group.
const drainTime = time.Second

// Supervise runs cmd in a process group of its own, with the spec's streams and time limit,
// and ends the group when cmd ends. Its error is as for Runner.Run.
func Supervise(ctx context.Context, cmd *exec.Cmd, spec Spec) error {
	return supervise(ctx, cmd, spec, cmd.Start)
}

func supervise(ctx context.Context, cmd *exec.Cmd, spec Spec, start func() error) error {
	ctx, cancel := spec.Limit(ctx)
	defer cancel()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	finish, err := connect(cmd, spec)
	if err != nil {
		return err
	}
	// To the kernel the parent is a thread, which another goroutine could otherwise take over and end.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	proctree.OwnSession(cmd)
	proctree.DieWithParent(cmd)
	if err := start(); err != nil {
		return errors.Join(fmt.Errorf("run %q: %w", spec.Argv[0], err), finish())
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err = <-exited:
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			err = &ExitError{Status: proctree.Status(exit.ProcessState)}
		} else if errors.Is(err, exec.ErrWaitDelay) {
			err = nil // it succeeded without reading all of its input
		}
	case <-ctx.Done():
		proctree.SignalGroup(cmd.Process, syscall.SIGTERM)
		kill := time.AfterFunc(spec.GracePeriod(), func() { proctree.SignalGroup(cmd.Process, syscall.SIGKILL) })
		<-exited
		kill.Stop()
		err = context.Cause(ctx)
	}
	proctree.SignalGroup(cmd.Process, syscall.SIGKILL)
	return errors.Join(err, finish())
}

// connect copies output through pipes of our own. With exec's, Wait would also wait for
// background processes that hold them, before we could end those.
func connect(cmd *exec.Cmd, spec Spec) (finish func() error, err error) {
	cmd.Stdin, cmd.WaitDelay = spec.Stdin, drainTime
	var writing sync.Mutex // the two streams may be one writer
	out, err := newOutputPipe(spec.Stdout, &writing)
	if err != nil {
		return nil, err
	}
	diagnostics, err := newOutputPipe(spec.Stderr, &writing)
	if err != nil {
		return nil, errors.Join(err, out.finish())
	}
	cmd.Stdout, cmd.Stderr = out.child, diagnostics.child
	return func() error { return errors.Join(out.finish(), diagnostics.finish()) }, nil
}

type outputPipe struct {
	child, parent *os.File
	to            io.Writer
	writing       *sync.Mutex
	copied        chan error
}

func newOutputPipe(to io.Writer, writing *sync.Mutex) (*outputPipe, error) {
	parent, child, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &outputPipe{child: child, parent: parent, to: to, writing: writing, copied: make(chan error, 1)}
	go func() {
		_, err := io.Copy(p, parent)
		_ = parent.Close() // so that a command whose output is refused stops, and does not block
		p.copied <- err
	}()
	return p, nil
}

func (p *outputPipe) Write(data []byte) (int, error) {
	if p.to == nil {
		return len(data), nil
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	return p.to.Write(data)
}

func (p *outputPipe) finish() error {
	_ = p.child.Close()
	giveUp := time.AfterFunc(drainTime, func() { _ = p.parent.Close() })
	defer giveUp.Stop()
	if err := <-p.copied; err != nil && !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}
