package render

import (
	"encoding/xml"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/evidence/report"
	"github.com/forgerig/forgerig/internal/evidence/triage"
)

func failing(t *testing.T, text string) *triage.Triage {
	c := report.Case{Name: "x" + text, Status: report.Failed, Message: text, File: text, Line: 3}
	result, err := triage.Compare(report.New("", nil), report.New("", []report.Case{c}), triage.NewFailures)
	require.NoError(t, err)
	return result
}

func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{
		"\x00\x1b[31m\x08\uFFFE\xff", "]]></failure><x a='", "a\n::add-mask::b\r::stop-commands::c", "##[error]a ###[[group]",
		"` <img src=x> ``\n\n# title", "a,line=9::b%0A", "\u2028::warning::\u0085\u202e",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		result, plain := failing(t, text), failing(t, "plain")

		data, err := JUnit(result)
		require.NoError(t, err)
		var parsed struct {
			Suite junitSuite `xml:"testsuite"`
		}
		require.NoError(t, xml.Unmarshal(data, &parsed))
		require.Len(t, parsed.Suite.Cases, 1)
		assert.Equal(t, "new-failure", parsed.Suite.Cases[0].Failure.Type)

		for _, render := range []func(*triage.Triage) []byte{Console, Markdown, StepSummary, Annotations} {
			out := string(render(result))
			assert.True(t, utf8.ValidString(out))
			assert.NotContains(t, out, "\r")
			assert.Equal(t, strings.Count(string(render(plain)), "\n"), strings.Count(out, "\n"), "text adds no line")
		}
		assert.NotRegexp(t, `(?m)^\s*::|##\[|\x1b`, string(Console(result)))
		assert.Regexp(t, `^::error (file=[^:,]*,line=3,)?title=[^:,]*::`, string(Annotations(result)))
	})
}

func TestMarkdownText(t *testing.T) {
	for text, want := range map[string]string{
		"got 401, not 200.":   "got 401, not 200.",
		"<b>a</b>":            "`<b>a</b>`",
		"ask @alice\nabout":   "`ask @alice about`",
		"see www.example.com": "`see www.example.com`",
		"`a`` [x](y)":         "``` `a`` [x](y) ```",
	} {
		assert.Equal(t, want, prose(text))
	}
}

func TestAnnotation(t *testing.T) {
	assert.Equal(t, "::error file=a%2Cb%3A 5%25,line=3,title=xa%2Cb%3A 5%25%3A newly failing::a,b:%0A5%25\n", string(Annotations(failing(t, "a,b:\n5%"))))
}

func TestFailingTotalFailsInJUnit(t *testing.T) {
	totals, err := report.Parse([]byte(`{"cases":2,"failed":1}`))
	require.NoError(t, err)
	result, err := triage.Compare(totals, totals, triage.NewFailures)
	require.NoError(t, err)
	data, err := JUnit(result)
	require.NoError(t, err)
	assert.Regexp(t, `name="regression-summary">\s+<failure type="summary-failure"`, string(data))
	assert.Contains(t, string(StepSummary(result)), "no per-case data")
}
