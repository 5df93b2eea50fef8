package inert

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// In the expected texts, | stands for the gap.
var cases = map[string]string{
	"cc @alice, (@acme/owners) _@bob_": "cc @|alice, (@|acme/owners) _@|bob_",
	"@@alice":                          "@|@|alice",
	`\@alice`:                          `\@|alice`,
	"&#64;alice &commat;bob &#x40;eve": "&|#64;alice &|commat;bob &|#x40;eve",
	"@<!-- -->alice":                   "@|<|!-- -->alice",
	"@\x00alice":                       "@|alice",
	"<!-- forgerig:finding v1 ab -->":  "<|!-- forgerig:finding v1 ab -->",
	"![](https://evil.test/?q=code)":   "!|[](https://evil.test/?q=code)",
	"fine\n /approve":                  "fine\n /|approve",
	"fine\r/approve":                   "fine\n/|approve",
	"```suggestion\nx\n```":            "```text\nx\n```",
	"::error::no":                      ": :error::no",
	"a\r\n \u00a0::add-mask::x":        "a\n \u00a0: :add-mask::x",
	"a\r::stop-commands::x":            "a\n: :stop-commands::x",
	":\x1b:warning::x":                 ": :warning::x",
	"see ##[error]x":                   "see ## [error]x",
	"\x1b[2Jclear \u202eesrever":       "[2Jclear esrever",

	"mail a@b.test about std::move, a < b && c":  "mail a@b.test about std::move, a < b && c",
	"This can go below zero: \"−5 €\".\n\tx @ y": "This can go below zero: \"−5 €\".\n\tx @ y",
}

func TestMarkdown(t *testing.T) {
	for text, want := range cases {
		assert.Equal(t, want, strings.ReplaceAll(Markdown(text), gap, "|"))
	}
}

func TestSummons(t *testing.T) {
	summons := regexp.MustCompile(Summons)
	for _, text := range []string{"@alice", "cc (@acme/team)", "&#64;alice", "ok\n/approve", "ok\r/lgtm cancel", "![](x)", "<IMG src=x>"} {
		assert.Regexp(t, summons, text)
	}
	for _, text := range []string{"a@b.test", "@@ -1 +1 @@", "/etc/passwd is read", "List<String>", "x != [1]"} {
		assert.NotRegexp(t, summons, text)
	}
}

func TestError(t *testing.T) {
	err := Error(errors.Join(io.EOF, errors.New("::error::x")))
	assert.EqualError(t, err, "EOF\n: :error::x")
	assert.ErrorIs(t, err, io.EOF)
	assert.NoError(t, Error(nil))
}

func FuzzMarkdown(f *testing.F) {
	for text := range cases {
		f.Add(text)
	}
	summons, command := regexp.MustCompile(Summons), regexp.MustCompile(`(?m)^[\s\p{Z}]*::|##\[|\r|<!--`)
	f.Fuzz(func(t *testing.T, text string) {
		assert.NotRegexp(t, summons, Markdown(text))
		assert.NotRegexp(t, command, Markdown(text))
	})
}
