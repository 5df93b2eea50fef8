package render

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/forgerig/forgerig/internal/evidence/triage"
)

// maxChanges is the most changes of traffic that the step summary gives for one case.
const maxChanges = 5

// document is Markdown, block by block.
type document []string

func (d *document) add(format string, args ...any) { *d = append(*d, fmt.Sprintf(format, args...)) }

func (d *document) list(items []string) {
	if len(items) == 0 {
		d.add("_none_")
		return
	}
	d.add("- %s", strings.Join(items, "\n- "))
}

func (d *document) notes(t *triage.Triage) {
	for _, note := range t.Notes {
		d.add("> %s", note)
	}
}

func (d *document) bytes() []byte { return []byte(strings.Join(*d, "\n\n") + "\n") }

// Markdown returns triage.md.
func Markdown(t *triage.Triage) []byte {
	d := document{"# Regression triage", t.Summary}
	d.notes(t)
	d.add("## Counts")
	d.add("- New failures: %d\n- Fixed: %d\n- Persistent failures: %d\n- Persistent passes: %d\n- Skipped: %d\n- Missing in current: %d\n- Result: %s",
		t.NewFailures, t.Fixed, t.PersistentFailures, t.PersistentPasses, t.Skipped, t.Missing, t.Result())
	d.add("## Cases")
	d.cases("Newly failing", t.Of(triage.NewFailure))
	d.cases("Fixed", t.Of(triage.Fixed))
	d.cases("Persistent failures", t.Of(triage.PersistentFailure))
	d.cases("Skipped or missing", t.Of(triage.NewSkip, triage.StillSkipped, triage.MissingInCurrent))
	if others := t.Of(triage.NewCase, triage.Changed, triage.Unknown); len(others) > 0 {
		items := make([]string, len(others))
		for i, c := range others {
			items[i] = code(c.ID) + " — " + c.Label()
		}
		d.add("### New or changed")
		d.list(items)
	}
	if changed := t.WithTraffic(); len(changed) > 0 {
		d.add("## Traffic changes")
		d.list(trafficItems(changed, -1))
	}
	return d.bytes()
}

func (d *document) cases(title string, cases []*triage.Transition) {
	items := make([]string, len(cases))
	for i, c := range cases {
		if items[i] = code(c.ID); c.Message() != "" {
			items[i] += " — " + prose(c.Message())
		}
	}
	d.add("### %s", title)
	d.list(items)
}

// trafficItems gives each case with its changes below it: at most limit of them, unless that is negative.
func trafficItems(cases []*triage.Transition, limit int) []string {
	items := make([]string, len(cases))
	for i, c := range cases {
		lines := []string{code(c.ID)}
		for n, change := range c.Traffic {
			if n == limit {
				lines = append(lines, fmt.Sprintf("and %d more", len(c.Traffic)-n))
				break
			}
			lines = append(lines, change.Kind.Label()+": "+code(change.Detail))
		}
		items[i] = strings.Join(lines, "\n  - ")
	}
	return items
}

// StepSummary returns the text for a GitHub Actions step summary. It stays well under GitHub's 1 MiB.
func StepSummary(t *triage.Triage) []byte {
	d := document{"## forgerig — regression triage"}
	d.add("**Result:** %s (policy: `%s`)", map[bool]string{true: "pass ✅", false: "fail ❌"}[t.Success], t.Policy)
	d.add("- New failures: %d\n- Fixed: %d\n- Persistent failures: %d\n- Cases compared: %d", t.NewFailures, t.Fixed, t.PersistentFailures, t.Cases)
	d.ids("Newly failing", t.Of(triage.NewFailure))
	d.ids("Fixed", t.Of(triage.Fixed))
	d.ids("Persistent failures", t.Of(triage.PersistentFailure))
	d.ids("Missing", t.Of(triage.MissingInCurrent))
	d.ids("Now skipped", t.Of(triage.NewSkip))
	if changed := t.WithTraffic(); len(changed) > 0 {
		items := trafficItems(changed[:min(len(changed), maxListed)], maxChanges)
		d.add("**Traffic changed:**")
		d.list(withRest(items, len(changed)))
	}
	d.notes(t)
	// The blank lines keep this apart from what other commands of the step append.
	return append(append([]byte("\n"), d.bytes()...), '\n')
}

func (d *document) ids(title string, cases []*triage.Transition) {
	var ids []string
	for _, c := range cases[:min(len(cases), maxListed)] {
		ids = append(ids, code(c.ID))
	}
	if len(ids) > 0 {
		d.add("**%s:** %s", title, strings.Join(withRest(ids, len(cases)), ", "))
	}
}

func withRest(shown []string, total int) []string {
	if total > len(shown) {
		return append(shown, fmt.Sprintf("and %d more", total-len(shown)))
	}
	return shown
}

// code returns a code span, which is the one place where GitHub makes no link, mention or emoji of text.
func code(text string) string {
	text = oneLine(text, maxLine)
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

// prose leaves plain words as they are, and makes a code span of anything else.
func prose(text string) string {
	line := oneLine(text, maxLine)
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(` ,.;'"()?%=`, r)
	}
	if strings.ContainsFunc(line, special) || strings.Contains(strings.ToLower(line), "www.") {
		return code(text)
	}
	return line
}
