package review

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/textutil"
)

// maxUnanchored keeps the summary within what GitHub takes as a review's body.
const maxUnanchored = 20

// What becomes of a finding.
const (
	fateInline   = "inline"
	fateSummary  = "summary"
	fateRepeated = "posted before"
	fateOverCap  = "over the cap"
)

// judged is a finding, and what becomes of it.
type judged struct {
	finding
	Fate string `json:"fate"`
	// ID is the same for the same finding in a later run, even if its line has moved.
	ID string `json:"id"`
}

// selectFindings orders the findings by severity, merges duplicates, and applies the caps.
func selectFindings(findings []finding, lines anchors) []judged {
	slices.SortStableFunc(findings, bySeverity)
	var all []judged
	seen := map[string]bool{}
	room := map[string]int{fateInline: MaxComments, fateSummary: maxUnanchored}
	for _, f := range findings {
		f.File = lines.path(f.File)
		at, anchored := lines[f.File][f.Line]
		j := judged{finding: f, Fate: fateInline}
		if !anchored {
			j.Fate, at = fateSummary, anchor{occurrence: -int(f.Line) - 1}
		}
		j.ID = digest(f.File, at.text, fmt.Sprint(at.occurrence), strings.ToLower(textutil.OneLine(f.Message)))
		if seen[j.ID] {
			continue
		}
		seen[j.ID] = true
		if room[j.Fate]--; room[j.Fate] < 0 {
			j.Fate = fateOverCap
		}
		all = append(all, j)
	}
	return all
}

func withFate(findings []judged, fates ...string) []judged {
	return slices.DeleteFunc(slices.Clone(findings), func(f judged) bool { return !slices.Contains(fates, f.Fate) })
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:12])
}
