// Package credential swaps placeholders for real values on the way out, and real values for placeholders on the way back.
package credential

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// The length of a credential. A shorter one could not be told from ordinary text in a response.
const (
	MinBytes = 8
	MaxBytes = 16 << 10
)

// maxRetired is how many replaced values are still hidden. A service may go on accepting them.
const maxRetired = 4

// Secret is a real credential. It never changes, and prints as nothing.
type Secret struct {
	value string
	// spellings holds the forms that are hidden, for this value and then for those that it replaced.
	spellings [][]spelling
}

// spelling is one way in which a response could hold a secret.
type spelling struct {
	text []byte
	// blank stands in for an encoded form, and keeps the encoding valid. If it is nil, the placeholder does.
	blank []byte
}

// NewSecret checks a value, ignoring the space around it. previous is the one that it replaces, or nil.
func NewSecret(value string, previous *Secret) (*Secret, error) {
	value = strings.TrimSpace(strings.TrimPrefix(value, "\ufeff"))
	if len(value) < MinBytes || len(value) > MaxBytes {
		return nil, fmt.Errorf("the credential has %d bytes, and must have between %d and %d", len(value), MinBytes, MaxBytes)
	}
	if i := strings.IndexFunc(value, func(r rune) bool { return r < ' ' || r > '~' }); i >= 0 {
		return nil, fmt.Errorf("the credential must be one line of printable ASCII, and byte %d is not", i+1)
	}
	if strings.Contains(value, Prefix) {
		return nil, errors.New("the credential is a placeholder")
	}
	secret := &Secret{value: value, spellings: [][]spelling{spell(value)}}
	if previous != nil {
		secret.spellings = append(secret.spellings, previous.spellings[:min(len(previous.spellings), maxRetired)]...)
	}
	return secret, nil
}

// Reveal returns the real value.
func (s *Secret) Reveal() string { return s.value }

// Format implements fmt.Formatter.
func (*Secret) Format(f fmt.State, _ rune) { fmt.Fprint(f, "<secret>") }

func spell(value string) []spelling {
	var all []spelling
	add := func(text, blank string) {
		if !slices.ContainsFunc(all, func(s spelling) bool { return string(s.text) == text }) {
			s := spelling{text: []byte(text)}
			if blank != "" {
				s.blank = bytes.Repeat([]byte(blank), len(text))
			}
			all = append(all, s)
		}
	}
	for _, text := range []string{value, url.QueryEscape(value), url.PathEscape(value), inJSON(value), strings.ReplaceAll(value, "/", `\/`)} {
		add(text, "")
	}
	add(hex.EncodeToString([]byte(value)), "0")
	add(strings.ToUpper(hex.EncodeToString([]byte(value))), "0")
	// Base64 spells a value in three ways, by where it starts. The ends depend on the neighbours, and are left out.
	for offset := range 3 {
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			encoded := encoding.EncodeToString(append(make([]byte, offset), value...))
			add(encoded[(offset*8+5)/6:(offset+len(value))*8/6], "A")
		}
	}
	return all
}

func inJSON(value string) string {
	quoted, _ := json.Marshal(value) // a string always encodes
	return string(quoted[1 : len(quoted)-1])
}
