package harness

import (
	"fmt"
	"slices"

	"github.com/forgerig/forgerig/internal/textutil"
)

const (
	maxRefusalsShown    = 5
	maxRefusalsSearched = 1000
)

// Refusals explains the last few requests that a stub refused, oldest first. A client often reports
// no more than the status. Those that fail a closing check are left to Check.
func (r *Rig) Refusals() []string {
	var lines []string
	last := r.ledger.Len()
	for seq := last; seq > max(0, last-maxRefusalsSearched) && len(lines) < maxRefusalsShown; seq-- {
		if e := r.ledger.Get(seq); e.Rule != "" && e.Hint != "" && e.Check == "" {
			note := r.ledger.Secrets.Redact(textutil.OneLine(e.Hint))
			lines = append(lines, fmt.Sprintf("refused #%d %s: %.500s", seq, e.Summary(), note))
		}
	}
	slices.Reverse(lines)
	return lines
}
