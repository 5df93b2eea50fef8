package script

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/internal/testenv"
	"github.com/forgerig/forgerig/ledger"
)

type command struct {
	run       func(s *Session, negated bool, args []string)
	negatable bool
	// keepsOutput leaves the last program's output in place, as testscript's own assertions do.
	keepsOutput bool
}

// testscriptCommands are those that testscript runs as they are.
var testscriptCommands = []string{
	"cd", "chmod", "cmp", "cmpenv", "cp", "exists", "grep", "mkdir", "mv", "rm",
	"skip", "stderr", "stdout", "stop", "symlink", "unix2dos", "unquote",
}

// ownCommands need the session. Those that testscript also has are replaced, so that programs are
// supervised: testscript loses their children, their failures in the background and their statuses.
func ownCommands() map[string]command {
	return map[string]command{
		"env":     {run: (*Session).cmdEnv, keepsOutput: true},
		"exec":    {run: (*Session).cmdExec, negatable: true},
		"kill":    {run: (*Session).cmdKill},
		"port":    {run: (*Session).cmdPort},
		"ready":   {run: (*Session).cmdReady},
		"require": {run: (*Session).cmdRequire},
		"sandbox": {run: (*Session).cmdSandbox, negatable: true},
		"signal":  {run: (*Session).cmdSignal},
		"status":  {run: (*Session).cmdStatus, keepsOutput: true},
		"stdin":   {run: (*Session).cmdStdin, keepsOutput: true},
		"wait":    {run: (*Session).cmdWait},
	}
}

// commandTable is assigned in init because the commands refer back to it.
var commandTable func() map[string]command

func init() { commandTable = sync.OnceValue(buildCommandTable) }

func buildCommandTable() map[string]command {
	table := ownCommands()
	for _, help := range harness.Commands() {
		table[help.Name] = command{negatable: true, run: func(s *Session, negated bool, args []string) {
			s.runOnRig(harness.Command{Args: append([]string{help.Name}, args...), Negate: negated, Dir: s.MkAbs("."), Setenv: s.Setenv})
		}}
	}
	if extensions != nil {
		maps.Copy(table, extensions.commands)
	}
	return table
}

func lookupCommand(name string) (command, bool) {
	c, ok := commandTable()[name]
	return c, ok
}

func commandNames() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(testscriptCommands), maps.Keys(commandTable()))))
}

// whileBackgroundHolds returns a context that also ends when a background program fails, as that
// program will never do what the script is waiting for.
func (s *Session) whileBackgroundHolds() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(s.ctx)
	for _, p := range s.background {
		go func() {
			select {
			case <-p.done:
				if err := p.unexpectedEnd(); err != nil {
					cancel(err)
				}
			case <-ctx.Done():
			}
		}()
	}
	return ctx, func() { cancel(nil) }
}

func (s *Session) runOnRig(command harness.Command) {
	ctx, cancel := s.whileBackgroundHolds()
	defer cancel()
	if command.Prints() {
		s.output.streams = []string{"stdout"}
	}
	if command.Asserts() {
		s.lastAssertions = append(s.lastAssertions, assertion{s.current, command})
	}
	err := s.Rig.Run(ctx, command, s.Stdout())
	if failure, ok := errors.AsType[*ledger.AssertionError](err); ok {
		s.result.Misses = failure.Misses
		s.Fatalf("%v", err)
	} else if err != nil {
		s.Invalidf("%v", err)
	}
}

func (s *Session) cmdEnv(_ bool, args []string) {
	if len(args) == 0 {
		s.Logf("%s", strings.Join(s.Environ(), "\n"))
	}
	for _, arg := range args {
		if name, value, isSet := strings.Cut(arg, "="); isSet {
			s.Setenv(name, value)
		} else if len(args) > 1 {
			s.Invalidf("%q is not NAME=VALUE: put a value that has spaces in single quotes", arg)
		} else {
			s.Logf("%s=%s", name, s.Getenv(name))
		}
	}
}

func (s *Session) cmdRequire(_ bool, args []string) {
	if len(args) == 0 {
		s.Invalidf("usage: require PROGRAM...")
	}
	for _, name := range args {
		if _, err := s.lookPath(name); err != nil {
			testenv.Missing(skipper{s}, testenv.Clients, name+" is not on PATH")
		}
	}
}

// skipper lets testenv end a scenario as it would a test.
type skipper struct{ *Session }

func (skipper) Helper() {}

func (s skipper) Skipf(format string, args ...any) { s.reporter.Skip(fmt.Sprintf(format, args...)) }
