package script

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/internal/textutil"
	"github.com/forgerig/forgerig/ledger"
)

// What a failure shows, unless the run is verbose.
const (
	shownRequests    = 12
	shownTroubles    = 4
	searchedRequests = 10_000
	shownLines       = 200
	shownColumns     = 1000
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
			lines[i] = fmt.Sprintf("%s (%d more bytes; -v shows them)", textutil.Head(text, shownColumns), len(text)-shownColumns)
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

// traffic lists the last requests and, since a failure's cause may lie further back, the last few
// before them that were refused or broken.
func (s *Session) traffic() string {
	record := s.Rig.Ledger()
	aboutMerging := sync.OnceValue(s.aboutMerging)
	var shown []string
	troubled, next := 0, record.Len()+1
	gap := func(seq int) {
		if hidden := next - seq - 1; hidden > 0 {
			shown = append(shown, fmt.Sprintf("  (%d not shown)", hidden))
		}
		next = seq
	}
	for seq := record.Len(); seq > 0; seq-- {
		age := record.Len() - seq
		recent := age < shownRequests || s.reporter.verbose
		if !recent && (troubled == shownTroubles || age > searchedRequests) {
			break
		}
		e := record.Get(seq)
		if !recent {
			if e.Rule == "" && e.Fault == "" {
				continue
			}
			troubled++
		}
		gap(seq)
		text := fmt.Sprintf("  #%d %s", seq, e.Summary())
		if e.Hint != "" && e.Check == "" && (!strings.HasPrefix(e.Hint, "mergeable is null") || aboutMerging()) {
			text += fmt.Sprintf("\n      note: %.*s", shownColumns, textutil.OneLine(e.Hint))
		}
		shown = append(shown, text)
	}
	gap(0)
	slices.Reverse(shown)
	return strings.Join(shown, "\n")
}

// aboutMerging reports whether the script, the failure or the program's own words speak of merging.
// Nearly every first read of a pull request has a note on mergeable, and few programs look at that field.
func (s *Session) aboutMerging() bool {
	const topic = "(?i)merg|conflict|rebase"
	wrote, _ := ledger.ParseFilter(ledger.GitHub, "write=true", "body~"+topic) // it is well-formed
	return regexp.MustCompile(topic).MatchString(s.result.Script+s.reporter.log.String()) || s.Rig.Ledger().Count(wrote) > 0
}
