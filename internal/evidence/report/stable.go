package report

import (
	"regexp"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/ledger"
)

const maxMessage = 4 << 10

// cutMark stands where text was left out.
const cutMark = "\n[… left out …]\n"

type volatile struct {
	pattern     *regexp.Regexp
	replacement string
}

// volatiles are what ledger.Stable leaves that differs between runs: other kinds of time, tokens that
// hold one, the run's public keys, an agent's session, a sandbox's placeholders and temporary folders.
// JSON stays valid when they are replaced.
var volatiles = sync.OnceValue(func() []volatile {
	return []volatile{
		{regexp.MustCompile(`20\d\d[-/]\d\d[-/]\d\d \d\d:\d\d:\d\d(\.\d+)?`), "<time>"},
		{regexp.MustCompile(`, \d\d [A-Z][a-z]{2} 20\d\d \d\d:\d\d:\d\d GMT`), ", <time>"},
		{regexp.MustCompile(`"(created|created_at|createdAt|expires_at|iat|nbf|exp|reset|timestamp|webhookTimestamp)(\\*": ?)\d{10}(\d{3})?\b`), `"$1${2}0`},
		{regexp.MustCompile(`eyJ[\w-]{8,}\.eyJ[\w-]+\.[\w-]+`), "<jwt>"},
		{regexp.MustCompile(`"n": "[\w-]{300,}"`), `"n": "<modulus>"`},
		{regexp.MustCompile(`ses_[A-Za-z0-9]{26}`), "ses_<id>"},
		{regexp.MustCompile(`\x1b\[[\d;]*m`), ""}, // colours, which a program may or may not choose to use
		{regexp.MustCompile(`resolve:env:s[a-z2-7]{12}_`), "resolve:env:"},
		{regexp.MustCompile(`(forgerig-(?:[a-z]+-)*)\d{4,}`), "$1<n>"},
		{regexp.MustCompile(` \(\d+\.\d+s\)`), ""},
	}
})

// Stable returns text without times and ports, cut in the middle to about limit bytes.
func Stable(text string, limit int) string {
	text = ledger.Stable(ends(text, limit))
	for _, v := range volatiles() {
		text = v.pattern.ReplaceAllString(text, v.replacement)
	}
	return Clip(text, limit)
}

// ends returns as much of a huge text as is worth searching. The ends are long enough that the final
// cut, which must not depend on how long a time or a port was, falls well inside them.
func ends(text string, limit int) string {
	if window := 8 * limit; len(text) > 2*window {
		return text[:window] + text[len(text)-window:]
	}
	return text
}

// Clip returns valid UTF-8 of about limit bytes at most: the start and the end of the text.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	return strings.ToValidUTF8(text[:limit/2], "") + cutMark + strings.ToValidUTF8(text[len(text)-limit/2:], "")
}
