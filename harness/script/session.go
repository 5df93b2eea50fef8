package script

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/internal/suggest"
)

// Session is a scenario in progress, as a script command sees it.
type Session struct {
	*testscript.TestScript
	Rig *harness.Rig

	ctx      context.Context
	lines    []line
	reporter *reporter
	result   *Result
	// traced is nil unless the run is part of a sweep.
	traced *traced
	// current is the number of the line that is running.
	current int
	// mistaken is set when the script failed through a fault of its own.
	mistaken bool

	env        map[string]string
	stdin      string
	background []*process
	// started holds every program, so that what they leave behind can be ended.
	started []*process
	// ownPorts are those at which the script expects its own programs to listen.
	ownPorts []int
	// lastStatus is the exit status of the program that ended last, or -1.
	lastStatus int

	output         output
	lastAssertions []assertion
	ranALine       bool
}

// Context ends when the scenario times out or is interrupted.
func (s *Session) Context() context.Context { return s.ctx }

// Invalidf ends the scenario because of a mistake in the script.
func (s *Session) Invalidf(format string, args ...any) {
	s.mistaken = true
	s.Fatalf(format, args...)
}

// Setenv sets a variable for the rest of the script and for its programs.
func (s *Session) Setenv(name, value string) {
	s.env[name] = value
	s.TestScript.Setenv(name, value)
}

// Environ returns the environment that programs get.
func (s *Session) Environ() []string {
	var environ []string
	for _, name := range slices.Sorted(maps.Keys(s.env)) {
		// testscript's own ${/}, ${:} and $$ are for the script alone.
		if name != "/" && name != ":" && name != "$" {
			environ = append(environ, name+"="+s.env[name])
		}
	}
	return environ
}

// enterLine runs before each line. testscript would expand an unset variable to nothing,
// and so turn a misspelt one into an assertion that holds for the wrong reason.
func (s *Session) enterLine(ts *testscript.TestScript, _ bool, args []string) {
	s.TestScript = ts
	s.current, _ = strconv.Atoi(args[0]) // written by compile
	if beforeCondition := len(args) > 1; beforeCondition {
		return
	}
	if s.ctx.Err() != nil {
		s.Fatalf("%v", context.Cause(s.ctx))
	}
	s.ranALine = true
	l := &s.lines[s.current-1]
	s.requireSet(l.variables())
	s.requireOutput(l)
	s.requireMeantPattern(l)
	if l.command == "cmpenv" && len(l.args) == 2 {
		s.requireSet(variablesIn(s.ReadFile(s.expand(l.args[1]))))
	}
}

func (s *Session) requireSet(variables []string) {
	for _, name := range variables {
		if _, isSet := s.env[name]; !isSet {
			for prefix, missing := range map[string]string{"GITHUB_APP_": "App", "GITHUB_WEBHOOK_": "webhook"} {
				if strings.HasPrefix(name, prefix) && !slices.ContainsFunc(s.Environ(), func(set string) bool { return strings.HasPrefix(set, prefix) }) {
					s.Invalidf("$%s is not set, since the world has no %s", name, missing)
				}
			}
			hint := ""
			if nearest, likely := suggest.Nearest(name, slices.Sorted(maps.Keys(s.env))); likely && len(name) > 3 {
				hint = fmt.Sprintf(" (did you mean $%s?)", nearest)
			}
			s.Invalidf("$%s is not set%s; inside single quotes a $ is plain text", name, hint)
		}
	}
}
