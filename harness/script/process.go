package script

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/forgerig/forgerig/internal/proctree"
)

const (
	// maxOutput is the most that is kept of one stream. A program that prints more fails.
	maxOutput = 64 << 20
	// drainGrace is how long output is awaited after a program ends, in case its children hold the pipe.
	drainGrace = time.Second
	// stopGrace is the time between SIGTERM and SIGKILL.
	stopGrace = 5 * time.Second
	// notFound is a shell's status for a command that does not exist.
	notFound = 127
)

// process is a program that a script started, in a process group of its own.
type process struct {
	cmd *exec.Cmd
	// name is what &name& gave it, and label how messages refer to it.
	name, label    string
	line           int
	mustFail       bool
	stdout, stderr capture
	// statusChecked is set if the script goes on to say which status it expects.
	statusChecked bool
	// signalled is set once the script has told it to stop, after which any end is expected.
	signalled atomic.Bool
	stopping  sync.Once
	// done is closed once status is set and the output is in.
	done   chan struct{}
	status int
	// failure is what was wrong with a background program that the script never waited for.
	failure error
}

// capture collects one stream, and can be read while the program runs.
type capture struct {
	mu       sync.Mutex
	text     strings.Builder
	overflow bool
}

func (c *capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.overflow = c.overflow || c.text.Len()+len(p) > maxOutput; c.overflow {
		return 0, io.ErrShortWrite
	}
	return c.text.Write(p)
}

func (c *capture) read() (text string, overflow bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.text.String(), c.overflow
}

func (p *process) start() error {
	var copying sync.WaitGroup
	for stream, into := range map[*io.Writer]*capture{&p.cmd.Stdout: &p.stdout, &p.cmd.Stderr: &p.stderr} {
		// Pipes of our own stay open for a server that the program leaves running.
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		defer w.Close()
		*stream = w
		copying.Go(func() {
			defer r.Close()
			_, _ = io.Copy(into, r) // an overflow is reported when the output is read
		})
	}
	proctree.OwnGroup(p.cmd)
	p.cmd.WaitDelay = drainGrace
	if err := p.cmd.Start(); err != nil {
		return err
	}
	drained := make(chan struct{})
	go func() {
		copying.Wait()
		close(drained)
	}()
	p.done = make(chan struct{})
	go func() {
		defer close(p.done)
		_ = p.cmd.Wait() // the state says how it ended
		p.status = proctree.Status(p.cmd.ProcessState)
		select {
		case <-drained:
		case <-time.After(drainGrace):
		}
	}()
	return nil
}

// endsWithin reports whether the program has ended, waiting at most d for it.
func (p *process) endsWithin(d time.Duration) bool {
	select {
	case <-p.done:
		return true
	default:
	}
	select {
	case <-p.done:
		return true
	case <-time.After(d):
		return false
	}
}

// stop ends the program's whole group, first gently.
func (p *process) stop() { p.stopping.Do(p.endGroup) }

func (p *process) endGroup() {
	if !p.endsWithin(0) {
		p.signalled.Store(true)
		proctree.SignalGroup(p.cmd.Process, syscall.SIGTERM)
		p.endsWithin(stopGrace)
	}
	proctree.SignalGroup(p.cmd.Process, syscall.SIGKILL)
	<-p.done
}

// verdict compares the end of a program that is done with what the script expects of it.
func (p *process) verdict() error {
	_, tooMuch := p.stdout.read()
	stderr, tooMuchErr := p.stderr.read()
	switch {
	case tooMuch || tooMuchErr:
		return fmt.Errorf("%s printed more than the limit of %d MiB", p.label, maxOutput>>20)
	case p.cmd.Args[0] == sandboxProgram && p.status == sandboxBroken: // under ! too, as the command never had its say
		return fmt.Errorf("the sandbox for %s did not work: %s", p.label, strings.TrimSpace(stderr))
	case p.mustFail && p.status == 0:
		return fmt.Errorf("%s succeeded, but the ! says that it must fail", p.label)
	case p.mustFail && p.status == notFound && !p.statusChecked:
		return withLastLine(fmt.Errorf("%s did not find a command, which is no failure for ! unless `status %d` follows", p.label, notFound), stderr)
	case p.mustFail && !p.statusChecked && notLoaded.MatchString(stderr):
		return fmt.Errorf("%s could not be loaded (%s), which is no failure for ! unless `status %d` follows", p.label, notLoaded.FindString(stderr), p.status)
	case !p.mustFail && p.status != 0:
		return withLastLine(fmt.Errorf("%s failed with %v", p.label, p.cmd.ProcessState), stderr)
	}
	return nil
}

func withLastLine(err error, stderr string) error {
	if stderr = strings.TrimSpace(stderr); stderr == "" {
		return err
	}
	return fmt.Errorf("%w: %.300s", err, stderr[strings.LastIndexByte(stderr, '\n')+1:])
}

// unexpectedEnd is the verdict on a background program that is done, unless the script stopped it.
func (p *process) unexpectedEnd() error {
	if p.signalled.Load() {
		return nil
	}
	return p.verdict()
}

func (p *process) transcript() string {
	text := fmt.Sprintf("[background] %s: %v", p.label, p.cmd.ProcessState)
	if stdout, _ := p.stdout.read(); stdout != "" {
		text += "\n[stdout]\n" + strings.TrimSuffix(stdout, "\n")
	}
	if stderr, _ := p.stderr.read(); stderr != "" {
		text += "\n[stderr]\n" + strings.TrimSuffix(stderr, "\n")
	}
	return text
}
