package script

import (
	"fmt"
	"strings"
)

// What a failure shows, unless the run is verbose.
const (
	shownRequests = 12
	shownLines    = 200
	shownColumns  = 1000
)

// shorten keeps the start and the end of a long transcript, and the start of each long line.
func shorten(log string) string {
	lines := strings.Split(log, "\n")
	if hidden := len(lines) - shownLines; hidden > 0 {
		const head = shownLines / 4
		lines = append(append(lines[:head:head], fmt.Sprintf("(%d more lines; -v shows them)", hidden)), lines[head+hidden:]...)
	}
	for i, text := range lines {
		if len(text) > shownColumns {
			lines[i] = fmt.Sprintf("%s (%d more bytes; -v shows them)", strings.ToValidUTF8(text[:shownColumns], ""), len(text)-shownColumns)
		}
	}
	return strings.Join(lines, "\n")
}

// withoutEnvironment drops the list of variables with which testscript opens a verbose transcript.
func withoutEnvironment(log string, lines []line) string {
	for _, l := range lines {
		first := "\n> " + l.text
		if strings.HasPrefix(l.text, "#") {
			first = "\n" + l.text
		} else if l.command == "" {
			continue
		}
		return log[strings.Index(log, first)+1:]
	}
	return log
}

func (s *Session) traffic() string {
	record := s.Rig.Ledger()
	var lines []string
	first := 1
	if hidden := record.Len() - shownRequests; hidden > 0 && !s.reporter.verbose {
		first, lines = hidden+1, []string{fmt.Sprintf("  (%d earlier)", hidden)}
	}
	for seq := first; seq <= record.Len(); seq++ {
		e := record.Get(seq)
		lines = append(lines, fmt.Sprintf("  #%d %s", seq, e.Summary()))
		if e.Hint != "" && e.Check == "" {
			lines = append(lines, "      note: "+e.Hint)
		}
	}
	return strings.Join(lines, "\n")
}
