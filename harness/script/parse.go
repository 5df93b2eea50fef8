package script

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/internal/suggest"
)

// line is one line of a script. For a comment or a blank line, only number and text are set.
type line struct {
	number int
	text   string
	// conditions is the text of the leading [conditions].
	conditions string
	negated    bool
	command    string
	// commandAt is where the command's name starts in text.
	commandAt int
	args      []word
}

// word is one argument as it was typed.
type word struct {
	at   int
	text string
	// bare holds the parts outside single quotes, where variables expand.
	bare []string
}

// shellOperators mean something in a shell, and would be passed to the program as plain arguments here.
var shellOperators = []string{"|", "||", "&&", ";", ">", ">>", "<", "2>", "2>&1", ">/dev/null", "2>/dev/null"}

// parseScript reads an archive's script, and refuses what testscript would silently misread.
func parseScript(archive *fixtures.Archive) ([]line, error) {
	var lines []line
	var errs []error
	for text := range strings.Lines(string(archive.Comment)) {
		l := line{number: len(lines) + 1, text: strings.TrimSuffix(text, "\n")}
		if err := l.parse(); err != nil && len(errs) < 10 {
			errs = append(errs, fmt.Errorf("%s:%d: %w", archive.Name, l.number, err))
		}
		lines = append(lines, l)
	}
	if len(errs) > 0 {
		return lines, errors.Join(errs...)
	}
	return lines, checkFlow(archive, lines)
}

func (l *line) parse() error {
	words, err := splitWords(l.text)
	if err != nil || len(words) == 0 {
		return err
	}
	for strings.HasPrefix(words[0].text, "[") && strings.HasSuffix(words[0].text, "]") {
		if words = words[1:]; len(words) == 0 {
			return errors.New("a condition needs a command after it")
		}
	}
	l.conditions = l.text[:words[0].at]
	if l.negated = words[0].text == "!"; l.negated {
		if words = words[1:]; len(words) == 0 {
			return errors.New("! needs a command after it")
		}
	}
	l.command, l.commandAt, l.args = words[0].text, words[0].at, words[1:]
	if err := l.checkCommand(); err != nil {
		return err
	}
	for _, arg := range l.args {
		if err := arg.check(); err != nil {
			return err
		}
	}
	return nil
}

const setWithEnv = "a script is no shell: set a variable on a line of its own, with `env NAME=VALUE`"

var assignment = regexp.MustCompile(`^\w+=`)

func (l *line) checkCommand() error {
	names := commandNames()
	switch _, typo := suggest.Nearest(l.command, names); {
	case slices.Contains(names, l.command):
		if c, ours := lookupCommand(l.command); ours && l.negated && !c.negatable {
			return fmt.Errorf("%s cannot be negated", l.command)
		}
		return nil
	case strings.HasPrefix(l.command, "--"):
		return errors.New("a file marker starts its line and has spaces around the name: -- world.yaml --")
	case strings.HasPrefix(l.command, "!"):
		return fmt.Errorf("put a space after the !: ! %s", l.command[1:])
	case l.command == "sleep":
		return errors.New("there is no sleep: wait for a request with `ledger wait`, or move time with `clock advance`")
	case l.command == "export" || assignment.MatchString(l.command):
		return errors.New(setWithEnv)
	case typo:
		return fmt.Errorf("unknown command %q%s; a program is run with exec", l.command, suggest.Hint(l.command, names))
	}
	return fmt.Errorf("unknown command %q; a program is run with `exec %s`", l.command, l.command)
}

func (w word) check() error {
	if slices.Contains(shellOperators, w.text) {
		return fmt.Errorf("%s is shell syntax, and a script is no shell: use exec sh -c '...', or quote it", w.text)
	}
	if len(w.bare) == 0 || !strings.HasPrefix(w.text, w.bare[0]) {
		return nil
	}
	// A quote that opens a word or a value was meant as quoting. One further in, as in JSON, is text.
	opening := []string{w.bare[0], w.bare[0][strings.IndexAny(w.bare[0], "=~")+1:]}
	if slices.ContainsFunc(opening, func(text string) bool { return strings.IndexAny(text, "\"`“”‘’") == 0 }) {
		return fmt.Errorf("only single quotes quote, so %s would keep its quotation marks: write '...'", w.text)
	}
	return nil
}

// splitWords splits a line where testscript does.
func splitWords(text string) ([]word, error) {
	var words []word
	start, quoted := -1, false
	end := func(at int) {
		if start >= 0 {
			words, start = append(words, newWord(start, text[start:at])), -1
		}
	}
	for at, r := range text {
		switch {
		case r == '\'' || quoted:
			quoted = quoted != (r == '\'')
		case r == '#' && start >= 0:
			return nil, fmt.Errorf("the # after %s would start a comment: put the argument in single quotes", text[start:at])
		case r == '#' && strings.IndexFunc(text[at+1:], unicode.IsDigit) == 0 && len(words) > 0:
			return nil, errors.New("a # before a number would start a comment: quote it, or put a space after it")
		case r == '#':
			return words, nil
		case r == '\r':
			return nil, errors.New("the line holds a carriage return: save the file with LF or CRLF line ends")
		case r == ' ' || r == '\t':
			end(at)
			continue
		case unicode.IsSpace(r) || unicode.Is(unicode.Cf, r):
			return nil, fmt.Errorf("the line holds the invisible character %U: remove it, or put it in single quotes", r)
		}
		if start < 0 {
			start = at
		}
	}
	if quoted {
		return nil, errors.New("a single quote is not closed; inside quotes, write '' for one")
	}
	end(len(text))
	return words, nil
}

func newWord(at int, text string) word {
	w := word{at: at, text: text}
	for i, part := range strings.Split(text, "'") {
		if i%2 == 0 && part != "" {
			w.bare = append(w.bare, part)
		}
	}
	return w
}

// variables lists the names that the line expands.
func (l *line) variables() []string {
	var names []string
	for _, arg := range l.args {
		for _, part := range arg.bare {
			names = append(names, variablesIn(part)...)
		}
	}
	return names
}

func variablesIn(text string) (names []string) {
	os.Expand(text, func(name string) string {
		names = append(names, strings.TrimSuffix(name, "@R"))
		return ""
	})
	return names
}
