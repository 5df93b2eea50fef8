package inference

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/forgerig/forgerig/internal/textutil"
)

// Limits on what a failure shows of a conversation.
const (
	shownParts = 8
	shownBytes = 240
)

// transcript shows the end of the conversation, and the place that comes nearest to holding want.
func (c *conversation) transcript(want string) string {
	var out strings.Builder
	out.WriteString("the request holds:")
	skipped := max(0, len(c.parts)-shownParts)
	if skipped > 0 {
		fmt.Fprintf(&out, "\n  (%d earlier parts)", skipped)
	}
	for _, p := range c.parts[skipped:] {
		fmt.Fprintf(&out, "\n  %s: %s", p.kind, excerpt(p.text, 0))
	}
	// Half of the text or more, so that a chance likeness is not shown.
	for n := min(len(want)-1, shownBytes); n >= max(min(len(want), shownBytes)/2, 4); n = n * 3 / 4 {
		for _, p := range c.parts {
			if at := strings.Index(p.text, want[:n]); at >= 0 && len(p.text) > shownBytes {
				return fmt.Sprintf("%s\nthe nearest is in a %s part: %s", out.String(), p.kind, excerpt(p.text, at))
			}
		}
	}
	return out.String()
}

// excerpt quotes text from about an offset. It cuts only between words, since the ledger could not
// recognise, and so not hide, half of a secret.
func excerpt(text string, at int) string {
	between := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`",`, r) || r > unicode.MaxASCII }
	start := max(strings.LastIndexFunc(text[:at], between), 0)
	shown := text[start:]
	if len(shown) > shownBytes {
		shown = shown[:max(strings.LastIndexFunc(textutil.Head(shown, shownBytes), between), 0)]
	}
	if len(shown) < len(text) {
		return fmt.Sprintf("%q (of %d bytes)", shown, len(text))
	}
	return fmt.Sprintf("%q", shown)
}
