// Package inert makes a model's text safe to show: people can read it, and no program obeys it.
package inert

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// gap is a zero-width space. It splits a token for GitHub's parser and not for the reader.
const gap = "\u200b"

// Summons is an expression for text that could mention somebody, load an image or command a bot.
// It serves where text can be refused but not rewritten.
const Summons = `(?im)(^|[^a-z0-9])@[^\s@\x{200b}]|&#|&commat|!\[|<(img|picture|video)|(^|\r)[\t ]*/[a-z-]+(\s|$)`

type rule struct {
	pattern     *regexp.Regexp
	replacement string
}

func apply(text string, rules []rule) string {
	for _, r := range rules {
		text = r.pattern.ReplaceAllString(text, r.replacement)
	}
	return text
}

// The Actions runner compares strings in a way that can skip invisible characters, so these splits are visible.
var logRules = sync.OnceValue(func() []rule {
	const unseen = `[\p{Cf}\p{Mn}]*`
	return []rule{
		{regexp.MustCompile(`(?m)^([\t\p{Z}\p{Cf}\p{Mn}]*:)` + unseen + `:`), "$1 :"},
		{regexp.MustCompile(`#` + unseen + `#` + unseen + `\[`), "## ["},
	}
})

// The rules hold inside code spans too: where a span ends is for GitHub's parser to say, and a
// difference between its reading and ours would be a way through.
var markdownRules = sync.OnceValue(func() []rule {
	return []rule{
		{regexp.MustCompile(`(?i)&(#|commat)`), "&" + gap + "$1"},          // an entity can spell @
		{regexp.MustCompile(`<([A-Za-z/!?])`), "<" + gap + "$1"},           // HTML, and hidden comments such as our markers
		{regexp.MustCompile(`!\[`), "!" + gap + "["},                       // an image is fetched unasked, with its URL
		{regexp.MustCompile(`(?m)^([\t ]*)/([\pL-])`), "$1/" + gap + "$2"}, // a command for a bot, such as /approve
		{regexp.MustCompile("(?i)(```|~~~)[\t ]*suggestion"), "${1}text"},  // applying it would commit the gaps
	}
})

// Log returns text that issues no workflow command in an Actions log, and no terminal sequence.
func Log(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t':
			return r
		case r == '\r', r == '\u0085', r == '\u2028', r == '\u2029':
			return '\n'
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
	return apply(text, logRules())
}

// Markdown returns text that is safe in a log and, on GitHub, mentions nobody, commands no bot,
// loads no image and hides nothing.
func Markdown(text string) string {
	// Log runs first for its line ends, and last because a rule may have joined two pieces.
	return Log(breakMentions(apply(Log(text), markdownRules())))
}

// breakMentions splits off every @ that could start a mention. One inside an address cannot.
func breakMentions(text string) string {
	var out strings.Builder
	for i, r := range text {
		out.WriteRune(r)
		if r != '@' || (i > 0 && isAlphanumeric(text[i-1])) {
			continue
		}
		if rest := text[i+1:]; rest != "" && !strings.ContainsAny(rest[:1], " \t\n") && !strings.HasPrefix(rest, gap) {
			out.WriteString(gap)
		}
	}
	return out.String()
}

func isAlphanumeric(b byte) bool {
	return b < unicode.MaxASCII && (unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)))
}

// Error returns an error whose message, which may quote a model, is safe in a log. It passes nil through.
func Error(err error) error {
	if err == nil {
		return nil
	}
	return quoting{err}
}

type quoting struct{ error }

func (q quoting) Error() string { return Log(q.error.Error()) }

func (q quoting) Unwrap() error { return q.error }
