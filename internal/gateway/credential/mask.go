package credential

import (
	"bytes"
	"net/http"
)

// Mask hides secrets in one response. It is not safe for concurrent use.
type Mask struct {
	spellings []spelling
	held      []byte
}

// Add hides a secret behind a stand-in, such as its placeholder.
func (m *Mask) Add(secret *Secret, standIn string) {
	for _, spellings := range secret.spellings {
		for _, s := range spellings {
			if s.blank == nil {
				s.blank = []byte(standIn)
			}
			m.spellings = append(m.spellings, s)
		}
	}
}

func (m *Mask) hide(data []byte) []byte {
	for _, s := range m.spellings {
		if bytes.Contains(data, s.text) {
			data = bytes.ReplaceAll(data, s.text, s.blank)
		}
	}
	return data
}

// Text returns text with the secrets hidden.
func (m *Mask) Text(text string) string { return string(m.hide([]byte(text))) }

// Header hides the secrets in a header's values, and drops a field that is named after one.
func (m *Mask) Header(header http.Header) {
	for name, values := range header {
		for i, value := range values {
			values[i] = m.Text(value)
		}
		for _, s := range m.spellings {
			if len(name) >= len(s.text) && bytes.Contains(bytes.ToLower([]byte(name)), bytes.ToLower(s.text)) {
				delete(header, name)
			}
		}
	}
}

// Next takes the next piece of a body, and returns what may be passed on. It holds back only an
// ending that could be the start of a secret, and nothing once last is set.
func (m *Mask) Next(piece []byte, last bool) []byte {
	if len(m.held) > 0 {
		piece = append(m.held, piece...)
	}
	piece = m.hide(piece)
	safe := len(piece)
	if !last {
		for _, s := range m.spellings {
			safe = min(safe, partialStart(piece, s.text))
		}
	}
	m.held = bytes.Clone(piece[safe:])
	return piece[:safe]
}

// partialStart returns where the longest ending of data that begins secret starts, or len(data).
func partialStart(data, secret []byte) int {
	for i := max(len(data)-len(secret)+1, 0); i < len(data); i++ {
		if data[i] == secret[0] && bytes.HasPrefix(secret, data[i:]) {
			return i
		}
	}
	return len(data)
}
