package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/forgerig/forgerig/internal/proctree"
	"github.com/forgerig/forgerig/internal/suggest"
)

var signals = map[string]syscall.Signal{
	"HUP": syscall.SIGHUP, "INT": syscall.SIGINT, "KILL": syscall.SIGKILL, "QUIT": syscall.SIGQUIT, "TERM": syscall.SIGTERM,
}

func (s *Session) cmdExec(negated bool, args []string) {
	args, name, inBackground := cutBackground(args)
	if len(args) == 0 {
		s.Invalidf("usage: exec PROGRAM [ARG...] [& | &NAME&]")
	}
	// A program that cannot start fails the line under ! too, or a misspelt name would pass.
	path, err := s.lookPath(args[0])
	if errors.Is(err, fs.ErrPermission) {
		s.Fatalf("%s is not executable: run it with its interpreter, or use `chmod 755 %[1]s` first", args[0])
	} else if err != nil && assignment.MatchString(args[0]) {
		s.Invalidf(setWithEnv)
	} else if errors.Is(err, fs.ErrNotExist) {
		s.failNoFile(args[0])
	} else if err != nil {
		s.Fatalf("cannot run %s: %v", args[0], err)
	}
	s.requireSource(args)
	p := &process{name: name, label: cmp.Or(name, args[0]), line: s.current, mustFail: negated}
	p.cmd = &exec.Cmd{Path: path, Args: args, Dir: s.MkAbs("."), Env: append(s.Environ(), "PWD="+s.MkAbs("."))}
	s.launch(p, inBackground)
}

// launch starts a program, and waits for it unless it runs in the background.
func (s *Session) launch(p *process, inBackground bool) {
	if p.name != "" && slices.ContainsFunc(s.background, func(other *process) bool { return other.name == p.name }) {
		s.Invalidf("a background program is already named %q", p.name)
	}
	p.statusChecked = s.checksStatusNext()
	if s.stdin != "" {
		p.cmd.Stdin, s.stdin = strings.NewReader(s.stdin), ""
	}
	if err := p.start(); err != nil {
		s.Fatalf("cannot run %s: %v", p.label, err)
	}
	s.started = append(s.started, p)
	if inBackground {
		s.background = append(s.background, p)
		return
	}
	s.await(p)
}

// cutBackground takes a final & or &NAME& off the arguments.
func cutBackground(args []string) (rest []string, name string, inBackground bool) {
	if len(args) > 0 {
		if last := args[len(args)-1]; strings.HasPrefix(last, "&") && strings.HasSuffix(last, "&") && last != "&&" {
			return args[:len(args)-1], strings.Trim(last, "&"), true
		}
	}
	return args, "", false
}

// lookPath searches the script's PATH, not this process's.
func (s *Session) lookPath(name string) (string, error) {
	if filepath.Base(name) != name {
		path, err := exec.LookPath(s.MkAbs(name))
		return path, errors.Unwrap(err)
	}
	for _, dir := range filepath.SplitList(s.Getenv("PATH")) {
		if path, err := exec.LookPath(s.MkAbs(filepath.Join(dir, name))); err == nil {
			return path, nil
		}
	}
	return "", errors.New("it is not on PATH")
}

// await waits for a program, publishes its output and status, and fails the line if it ended wrongly.
func (s *Session) await(p *process) {
	var err error
	select {
	case <-p.done:
		err = p.verdict()
	case <-s.ctx.Done():
		p.stop()
		err = fmt.Errorf("%w, while %s was running", context.Cause(s.ctx), p.label)
	}
	stdout, _ := p.stdout.read()
	stderr, _ := p.stderr.read()
	_, _ = io.WriteString(s.Stdout(), stdout) // these write to memory
	_, _ = io.WriteString(s.Stderr(), stderr)
	s.lastStatus, s.output.streams = p.status, bothStreams
	s.background = slices.DeleteFunc(s.background, func(other *process) bool { return other == p })
	s.Check(err)
	if p.status == 0 || !p.signalled.Load() { // a program that the script stopped has reported nothing
		s.noteEnding(s.current, p.status != 0)
	}
}

func (s *Session) cmdWait(_ bool, args []string) {
	if len(args) > 1 {
		s.Invalidf("usage: wait [NAME]")
	}
	for _, p := range s.backgroundNamed(args) {
		s.await(p)
	}
}

// backgroundNamed returns the one program that args names, or all of them if it is empty.
func (s *Session) backgroundNamed(args []string) []*process {
	if len(args) == 0 {
		return slices.Clone(s.background)
	}
	var names []string
	for _, p := range s.background {
		if p.name == args[0] {
			return []*process{p}
		} else if p.name != "" {
			names = append(names, p.name)
		}
	}
	s.Invalidf("no background program is named %q%s", args[0], suggest.Hint(args[0], names))
	return nil
}

func (s *Session) cmdSignal(_ bool, args []string) {
	if len(args) != 2 {
		s.Invalidf("usage: signal SIGNAL NAME")
	}
	signal := s.signalNamed(args[0])
	for _, p := range s.stoppable(args[1:]) {
		s.Check(p.cmd.Process.Signal(signal))
	}
}

func (s *Session) cmdKill(_ bool, args []string) {
	signal := syscall.SIGKILL
	if len(args) > 0 && strings.HasPrefix(args[0], "-") {
		signal, args = s.signalNamed(args[0][1:]), args[1:]
	}
	if len(args) > 1 {
		s.Invalidf("usage: kill [-SIGNAL] [NAME]")
	}
	for _, p := range s.stoppable(args) {
		proctree.SignalGroup(p.cmd.Process, signal)
	}
}

func (s *Session) signalNamed(name string) syscall.Signal {
	signal, ok := signals[strings.TrimPrefix(name, "SIG")]
	if !ok {
		s.Invalidf("unknown signal %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(signals))))
	}
	return signal
}

// stoppable returns background programs that are about to be signalled, and so must still be running.
func (s *Session) stoppable(args []string) []*process {
	programs := s.backgroundNamed(args)
	for _, p := range programs {
		if p.endsWithin(0) {
			s.Fatalf("%s has already ended, with %v", p.label, p.cmd.ProcessState)
		}
		p.signalled.Store(true)
	}
	return programs
}

func (s *Session) cmdStatus(_ bool, args []string) {
	want, err := strconv.Atoi(strings.Join(args, " "))
	switch {
	case err != nil:
		s.Invalidf("usage: status N")
	case s.lastStatus < 0:
		s.Invalidf("no program has ended yet")
	case s.lastStatus != want:
		s.Fatalf("the exit status is %d, want %d", s.lastStatus, want)
	}
}

func (s *Session) cmdStdin(_ bool, args []string) {
	if len(args) != 1 {
		s.Invalidf("usage: stdin FILE")
	}
	s.stdin = s.ReadFile(args[0])
}

// endPrograms ends all that the script started. It returns the background programs that were never
// waited for, with a failure for each that ended wrongly by itself.
func (s *Session) endPrograms() []*process {
	var ending sync.WaitGroup
	for _, p := range s.started {
		ending.Go(p.stop)
	}
	ending.Wait()
	for _, p := range s.background {
		p.failure = p.unexpectedEnd()
	}
	return s.background
}
