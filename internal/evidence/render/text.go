// Package render writes a triage as plain text, Markdown, workflow commands and JUnit XML.
// In each of them, text that came from a report stays text.
package render

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/forgerig/forgerig/internal/evidence/report"
	"github.com/forgerig/forgerig/internal/evidence/triage"
	"github.com/forgerig/forgerig/internal/textutil"
)

const (
	// maxListed is the most cases of one kind that a summary names. The full lists are in triage.md.
	maxListed = 50
	maxLine   = 400
	// maxAnnotations is how many errors GitHub shows for one step.
	maxAnnotations = 10
)

// Summary returns summary.txt.
func Summary(t *triage.Triage) []byte {
	return fmt.Appendf(nil, "forgerig CI evidence\n%s\npolicy: %s\nresult: %s\nnew failures: %d\nfixed: %d\npersistent failures: %d\ncases: %d\n",
		t.Summary, t.Policy, t.Result(), t.NewFailures, t.Fixed, t.PersistentFailures, t.Cases)
}

// Console returns what the commands print. Every line starts with words of our own.
func Console(t *triage.Triage) []byte {
	var out bytes.Buffer
	fmt.Fprintln(&out, t.Summary)
	for _, kind := range []triage.Kind{triage.NewFailure, triage.PersistentFailure, triage.Fixed, triage.MissingInCurrent, triage.NewSkip, triage.Changed} {
		var lines []string
		for _, c := range t.Of(kind) {
			line := c.Label() + ": " + c.ID
			if c.CurrentStatus.Failing() && c.CurrentMessage != nil {
				line += ": " + *c.CurrentMessage
			}
			lines = append(lines, line)
		}
		writeLines(&out, lines)
	}
	var lines []string
	for _, c := range t.WithTraffic() {
		for _, change := range c.Traffic {
			lines = append(lines, fmt.Sprintf("%s: %s: %s", change.Kind.Label(), c.ID, change.Detail))
		}
	}
	writeLines(&out, lines)
	for _, note := range t.Notes {
		fmt.Fprintln(&out, note)
	}
	fmt.Fprintf(&out, "result: %s (policy: %s)\n", t.Result(), t.Policy)
	return out.Bytes()
}

func writeLines(out *bytes.Buffer, lines []string) {
	for _, line := range lines[:min(len(lines), maxListed)] {
		fmt.Fprintln(out, "  "+Inert(oneLine(line, maxLine)))
	}
	if len(lines) > maxListed {
		fmt.Fprintf(out, "  and %d more\n", len(lines)-maxListed)
	}
}

// Inert breaks up the commands that the GitHub and Azure runners obey anywhere in a line of a log.
func Inert(line string) string {
	return strings.ReplaceAll(strings.ReplaceAll(line, "##[", "## ["), "##vso[", "## vso[")
}

// oneLine folds white space, and replaces the characters that steer a terminal or reorder text.
func oneLine(text string, limit int) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, textutil.OneLine(report.Clip(text, limit)))
}

// Annotations returns the workflow commands that mark the failing lines which break the policy.
func Annotations(t *triage.Triage) []byte {
	kinds := map[triage.Policy][]triage.Kind{
		triage.NewFailures: {triage.NewFailure},
		triage.AnyFailures: {triage.NewFailure, triage.PersistentFailure},
	}
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	var out bytes.Buffer
	failing := t.Of(kinds[t.Policy]...)
	for _, c := range failing[:min(len(failing), maxAnnotations)] {
		out.WriteString("::error ")
		if c.Current.File != "" {
			fmt.Fprintf(&out, "file=%s,line=%d,", property.Replace(oneLine(c.Current.File, maxLine)), max(1, c.Current.Line))
		}
		message := cmp.Or(report.Clip(c.Current.Message, 10*maxLine), c.Label())
		fmt.Fprintf(&out, "title=%s::%s\n", property.Replace(oneLine(c.Summary, maxLine)), data.Replace(message))
	}
	return out.Bytes()
}
