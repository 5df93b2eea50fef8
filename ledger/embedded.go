package ledger

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"
)

// An archive may lie anywhere in a file, as in a form's upload or a tar file, or in base64 in a text.
// These marks give it away. A zip file is read from its end.
const (
	gzipStart, zipEnd         = "\x1f\x8b\x08", "PK\x05\x06"
	gzipInBase64, zipInBase64 = "H4sI", "UEsDB"
)

var (
	rawMarks = []string{gzipStart, zipEnd}
	allMarks = []string{gzipStart, zipEnd, gzipInBase64, zipInBase64}
)

// mark is a place where an archive may be.
type mark struct {
	kind string
	at   int64
}

// findMarks returns, in order, the marks in data that lies at an offset of its file.
func findMarks(data []byte, offset int64, kinds []string) (marks []mark) {
	for _, kind := range kinds {
		for at := 0; ; at++ {
			skipped := bytes.Index(data[at:], []byte(kind))
			if skipped < 0 {
				break
			}
			at += skipped
			marks = append(marks, mark{kind, offset + int64(at)})
		}
	}
	slices.SortFunc(marks, func(a, b mark) int { return cmp.Compare(a.at, b.at) })
	return marks
}

// startsArchive reports whether base64 starts with a header that an archiver writes. Long base64 has the marks by chance.
func startsArchive(encoded []byte) bool {
	h, _ := base64.RawStdEncoding.AppendDecode(nil, encoded) // only its alphabet is there
	if bytes.HasPrefix(h, []byte(gzipStart)) {
		flags, extraFlags := h[3], h[8]
		return flags < 32 && extraFlags < 8
	}
	return bytes.HasPrefix(h, []byte("PK\x03\x04"))
}

// readBase64 decodes the archive in base64 that text starts with, through escapes and line breaks, and reads no further.
func readBase64(text *bufio.Reader) []byte {
	const longestEscape, header = 32, 12
	var encoded []byte
	for afterSpace := false; ; {
		ahead, _ := text.Peek(longestEscape) // an error only makes it shorter
		// Base64 without padding may be followed by the next archive, which starts its groups of four afresh.
		if len(ahead) == 0 || afterSpace && len(encoded)%4 != 0 && (bytes.HasPrefix(ahead, []byte(gzipInBase64)) || bytes.HasPrefix(ahead, []byte(zipInBase64))) {
			break
		}
		c, width := ahead[0], 1
		if startsEscape(c) {
			c, width = unescape(string(ahead))
		}
		f := folded[c]
		if f == '+' || f == '/' || '0' <= f && f <= '9' {
			encoded = append(encoded, f)
		} else if 'a' <= f && f <= 'z' {
			encoded = append(encoded, c)
		} else if f != 0 {
			break
		}
		if len(encoded) == header && !startsArchive(encoded) {
			return nil
		}
		afterSpace = f == 0
		_, _ = text.Discard(width) // these have been peeked at
	}
	data, _ := base64.RawStdEncoding.AppendDecode(nil, encoded) // words that follow can spoil only the end
	return data
}
