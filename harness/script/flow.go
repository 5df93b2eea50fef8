package script

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/harness"
)

// checkFlow refuses a script whose lines are each sound, but in which one never runs or runs too soon.
func checkFlow(archive *fixtures.Archive, lines []line) error {
	commands := slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return l.command == "" })
	if len(commands) == 0 {
		return fmt.Errorf("%s:1: the script has no command, so it would pass without testing anything", archive.Name)
	}
	for i, l := range commands[:len(commands)-1] {
		switch next := commands[i+1]; {
		case l.command == "stop" && strings.TrimSpace(l.conditions) == "":
			return fmt.Errorf("%s:%d: the lines after this stop never run: give it a condition, or use skip", archive.Name, l.number)
		case l.startsInBackground() && next.asserts():
			return fmt.Errorf("%s:%d: this races with the program that line %d has only just started: put `wait`, `ready` or `ledger wait` before it",
				archive.Name, next.number, l.number)
		}
	}
	if n := len(archive.Files); n > 0 && !strings.Contains(archive.Files[n-1].Name, extension) {
		text := bytes.TrimSpace(txtar.Format(archive.Archive)[len(archive.Comment):])
		if last := (line{text: string(text[bytes.LastIndexByte(text, '\n')+1:])}); last.parse() == nil && last.asserts() {
			return fmt.Errorf("%s:%d: this assertion is part of the file %s, and never runs: move it above the first -- marker --",
				archive.Name, len(lines)+bytes.Count(text, []byte("\n"))+1, archive.Files[n-1].Name)
		}
	}
	return nil
}

func (l *line) words() []string {
	words := []string{l.command}
	for _, arg := range l.args {
		words = append(words, arg.text)
	}
	return words
}

// asserts reports whether the line says what the ledger holds.
func (l *line) asserts() bool { return harness.Command{Args: l.words()}.Asserts() }

func (l *line) startsInBackground() bool {
	_, _, inBackground := cutBackground(l.words())
	return inBackground && (l.command == "exec" || l.command == "sandbox")
}
