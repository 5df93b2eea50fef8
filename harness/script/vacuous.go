package script

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The checks here stop a line from holding for the wrong reason.

var bothStreams = []string{"stdout", "stderr"}

// output says where the last output comes from.
type output struct {
	// line is 0 until a command has replaced the output.
	line int
	// streams are those that its command can write to.
	streams []string
}

// requireOutput refuses to read a stream that is empty whatever the program does.
func (s *Session) requireOutput(l *line) {
	stream := l.command
	if slices.Contains([]string{"cmp", "cmpenv", "cp", "stdin"}, l.command) && len(l.args) > 0 {
		stream = l.args[0].text
	}
	switch {
	case !slices.Contains(bothStreams, stream) || slices.Contains(s.output.streams, stream):
	case s.output.line == 0:
		s.Invalidf("there is no %s yet: put this line after the command that prints", stream)
	default:
		s.Invalidf("line %d has no %s, and replaced the last output: put this line right after the command that prints or, for one in the background, after wait",
			s.output.line, stream)
	}
}

var (
	interpreters     = []string{"sh", "bash", "node", "bun", "tsx", "python", "ruby", "perl", "php"}
	sourceExtensions = []string{".sh", ".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".pl", ".php"}
)

// requireSource fails the line if an interpreter is given a file that is not there,
// since that would be taken for the failure of the program in it.
func (s *Session) requireSource(args []string) {
	if len(args) < 2 || !slices.Contains(interpreters, strings.TrimRight(filepath.Base(args[0]), "0123456789.")) {
		return
	}
	if _, err := os.Stat(s.MkAbs(args[1])); err != nil && slices.Contains(sourceExtensions, filepath.Ext(args[1])) {
		s.failNoFile(args[1])
	}
}

func (s *Session) failNoFile(program string) {
	if filepath.IsAbs(program) {
		s.Fatalf("cannot run %s: there is no such file", program)
	}
	s.Fatalf("cannot run %s: there is no such file in the script's own folder; name a file of your project from $FORGERIG_SCENARIO_DIR", program)
}

// checksStatusNext reports whether a status line comes before the next program starts.
func (s *Session) checksStatusNext() bool {
	for _, l := range s.lines[s.current:] {
		if l.command == "status" || l.command == "exec" || l.command == "sandbox" {
			return l.command == "status"
		}
	}
	return false
}
