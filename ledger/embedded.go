package ledger

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"io"
	"slices"
)

// An archive travels inside text as base64: in a JSON field, a comment or a data URL. These are how it starts.
const gzipInBase64, zipInBase64 = "H4sI", "UEsDB"

// embeddedStarts returns the offsets in text at which an archive in base64 may start, in order.
func embeddedStarts(text []byte) (starts []int) {
	for _, magic := range []string{gzipInBase64, zipInBase64} {
		for at := 0; ; at++ {
			skipped := bytes.Index(text[at:], []byte(magic))
			if skipped < 0 {
				break
			}
			at += skipped
			starts = append(starts, at)
		}
	}
	slices.Sort(starts)
	return starts
}

// readBase64 decodes the base64 that r starts with, through escapes and line breaks. The size is that of the text.
func readBase64(r io.Reader) (data []byte, size int64) {
	const longestEscape = 32
	var encoded []byte
	for text := bufio.NewReader(r); ; {
		ahead, _ := text.Peek(longestEscape) // an error only makes it shorter
		if len(ahead) == 0 {
			break
		}
		c, width := ahead[0], 1
		if c == '%' || c == '\\' {
			c, width = unescape(string(ahead))
		}
		if f := folded[c]; f == '+' || f == '/' || '0' <= f && f <= '9' {
			encoded = append(encoded, f)
		} else if 'a' <= f && f <= 'z' {
			encoded = append(encoded, c)
		} else if f != 0 {
			break
		}
		width, _ = text.Discard(width)
		size += int64(width)
	}
	data, _ = base64.RawStdEncoding.AppendDecode(nil, encoded) // words that follow can spoil only the end
	return data, size
}
