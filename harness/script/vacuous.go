package script

import (
	"os"
	"path/filepath"
	"regexp"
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
	// plainFlag matches the usual flags of those that neither take the next word nor make it the program's text.
	plainFlag = regexp.MustCompile(`^(-[BOuwx]+|-e[ux]+|--(no|enable|experimental)-[a-z-]+|--[a-z-]+=.*)$`)
	// notLoaded matches how Python, Node and shells say that a program's source or its dependencies are broken.
	notLoaded = regexp.MustCompile(`(?m)^(ModuleNotFoundError: |IndentationError: |\S+: No module named |Error: Cannot find module |Error \[ERR_MODULE_NOT_FOUND\]|` +
		`\S+: (line )?\d+: [Ss]yntax error(: | near)).{0,200}`)
)

// requireSource fails the line if an interpreter is given a file that is not there,
// since that would be taken for the failure of the program in it.
func (s *Session) requireSource(args []string) {
	if !slices.Contains(interpreters, strings.TrimRight(filepath.Base(args[0]), "0123456789.")) {
		return
	}
	at := slices.IndexFunc(args[1:], func(arg string) bool { return !plainFlag.MatchString(arg) })
	if at < 0 {
		return
	}
	source := args[1+at]
	isFile := strings.HasPrefix(source, "./") || !strings.HasPrefix(source, "-") && slices.Contains(sourceExtensions, filepath.Ext(source))
	if found, _ := filepath.Glob(s.MkAbs(source) + ".*"); isFile && found == nil { // node supplies an extension
		if _, err := os.Stat(s.MkAbs(source)); err != nil {
			s.failNoFile(source)
		}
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

// requireMeantPattern refuses a regular expression or a name that holds only because it is read in another notation.
func (s *Session) requireMeantPattern(l *line) {
	if len(l.args) == 0 {
		return
	}
	switch pattern := s.expand(l.args[0]); {
	case l.command == "exists" && l.negated:
		for _, arg := range l.args {
			name := s.expand(arg)
			if found, _ := filepath.Glob(s.MkAbs(name)); found != nil && found[0] != s.MkAbs(name) {
				s.Invalidf("exists takes no pattern: no file has the name %s, but %s does fit it", name, filepath.Base(found[0]))
			}
		}
	case l.command != "grep" && !slices.Contains(bothStreams, l.command):
	case pattern == "":
		s.Invalidf("an empty pattern matches anything; to say that there is no text, write `! %s .`", l.command)
	case l.negated:
		source := l.command
		if l.command == "grep" {
			source = s.expand(l.args[len(l.args)-1])
		}
		if compiled, err := regexp.Compile("(?m)" + pattern); err == nil && pattern != regexp.QuoteMeta(pattern) {
			if text := s.ReadFile(source); strings.Contains(text, pattern) && !compiled.MatchString(text) {
				s.Invalidf("%s has the text %s, which does not match it as a regular expression: write %s", source, pattern, regexp.QuoteMeta(pattern))
			}
		}
	}
}

// expand returns an argument as its command gets it.
func (s *Session) expand(w word) string {
	parts := strings.Split(w.text, "'")
	for i, part := range parts {
		if i%2 == 1 {
			continue
		} else if part == "" && i > 0 && i < len(parts)-1 {
			parts[i] = "'"
			continue
		}
		parts[i] = os.Expand(part, func(name string) string {
			if plain, escaped := strings.CutSuffix(name, "@R"); escaped {
				return regexp.QuoteMeta(s.Getenv(plain))
			}
			return s.Getenv(name)
		})
	}
	return strings.Join(parts, "")
}
