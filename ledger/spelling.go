package ledger

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"html"
	"strings"
)

// The forms in which a secret can be found.
const (
	FormPlain   = "plain"
	FormEscaped = "escaped" // JSON escapes, other line breaks or another case
	FormURL     = "URL-encoded"
	FormBase64  = "base64"
	FormHex     = "hex"
)

const (
	// minSearched is the length from which a secret can be told from ordinary text.
	// Only a world can choose a shorter one. It is redacted where it stands as it is.
	minSearched = 12
	// minLoose is the length from which case, spacing and punctuation may differ. Below it,
	// "webhook-secret" would be found in the variable name WEBHOOK_SECRET.
	minLoose = 24
	// keyPiece is how many bytes of a private key are enough to recognise it.
	keyPiece = 24
)

// spelling is one way to write a secret, as fold gives it.
type spelling struct {
	text   string
	form   string
	secret Secret
	// before and after count the base64 characters at each end that mix the secret with its neighbours.
	before, after int
}

func spellingsOf(secret Secret) []spelling {
	whole := []byte(strings.TrimSpace(secret.Value))
	all := append(encodings(secret, whole), twiceEncoded(secret, whole)...)
	// A key is also known by its bytes, which PKCS #1, PKCS #8 and JWK share, and by any piece of
	// them. The first quarter of an RSA key is the public modulus, which is no secret.
	if block, _ := pem.Decode([]byte(secret.Value)); block != nil {
		der := block.Bytes
		all = append(all, encodings(secret, der)...)
		for at := len(der) / 4; at+keyPiece <= len(der); at += keyPiece {
			all = append(all, encodings(secret, der[at:at+keyPiece])...)
		}
		// Line by line, the file is recognised in base64 whatever its line ends have become.
		lines := strings.Fields(secret.Value)
		for _, line := range lines[len(lines)/2:] {
			if len(line) >= 2*keyPiece {
				all = append(append(all, encodings(secret, []byte(line))...), twiceEncoded(secret, []byte(line))...)
			}
		}
	}
	return all
}

func encodings(secret Secret, data []byte) []spelling {
	all := []spelling{
		{text: string(fold(nil, string(data))), form: FormPlain, secret: secret},
		{text: hex.EncodeToString(data), form: FormHex, secret: secret},
	}
	for _, s := range inBase64(secret, data) {
		s.text = strings.ToLower(s.text)
		all = append(all, s)
	}
	return all
}

// twiceEncoded is for a file that holds a secret in base64, as .npmrc does, and is itself sent in base64.
func twiceEncoded(secret Secret, data []byte) (all []spelling) {
	for _, inner := range inBase64(secret, data) {
		for _, s := range inBase64(secret, []byte(inner.text)) {
			s.text, s.before, s.after = strings.ToLower(s.text), s.before+inner.before, s.after+inner.after
			all = append(all, s)
		}
	}
	return all
}

// inBase64 returns the three ways in which base64 comes out inside longer data, by how many bytes
// precede the secret. They are not yet folded.
func inBase64(secret Secret, data []byte) (all [3]spelling) {
	for lead := range all {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, lead), data...))
		s := spelling{form: FormBase64, secret: secret, before: min(lead, 1), after: min((lead+len(data))%3, 1)}
		s.text = encoded[lead+s.before : len(encoded)-s.after]
		all[lead] = s
	}
	return all
}

// fold appends text to out with the differences taken away that encoders make: percent, JSON and HTML
// escapes are undone, white space goes, letters are lower case, and URL-safe base64 is standard.
func fold(out []byte, text string) []byte {
	for at := 0; at < len(text); {
		c, size := text[at], 1
		if startsEscape(c) {
			c, size = unescape(text[at:])
		}
		if at += size; folded[c] != 0 {
			out = append(out, folded[c])
		}
	}
	return out
}

// folded maps a byte to its folded form, or to 0 if it is dropped. Dropping NUL makes UTF-16 readable.
var folded = func() (table [256]byte) {
	for c := range table {
		table[c] = byte(c)
	}
	for c := byte('A'); c <= 'Z'; c++ {
		table[c] = c - 'A' + 'a'
	}
	table[' '], table['\t'], table['\r'], table['\n'] = 0, 0, 0, 0
	table['-'], table['_'] = '+', '/'
	return table
}()

func startsEscape(c byte) bool { return c == '%' || c == '\\' || c == '&' }

// unescape reads the byte that text starts with, through any number of layers of escaping.
func unescape(text string) (c byte, size int) {
	if text[0] == '&' {
		return unescapeHTML(text)
	}
	if text[0] == '%' {
		at := 1
		for strings.HasPrefix(text[at:], "25") && isHexPair(text[at+2:]) {
			at += 2
		}
		if !isHexPair(text[at:]) {
			return '%', 1
		}
		return hexPair(text[at:]), at + 2
	}
	rest := strings.TrimLeft(text, `\`)
	slashes := len(text) - len(rest)
	switch {
	case strings.HasPrefix(rest, "u00") && isHexPair(rest[3:]):
		return hexPair(rest[3:]), slashes + 5
	case rest != "" && strings.IndexByte("nrt", rest[0]) >= 0:
		return '\n', slashes + 1
	}
	return 0, slashes
}

// unescapeHTML reads a numeric reference, such as the &#43; that templates write for the plus of base64.
func unescapeHTML(text string) (c byte, size int) {
	const longest = len("&#x002b;")
	if end := strings.IndexByte(text[:min(len(text), longest)], ';'); end > 0 && text[1] == '#' {
		if char := html.UnescapeString(text[:end+1]); len(char) == 1 {
			return char[0], end + 1
		}
	}
	return '&', 1
}

const hexDigits = "0123456789abcdef"

func hexDigit(c byte) int { return strings.IndexByte(hexDigits, folded[c]) }

func isHexPair(text string) bool {
	return len(text) >= 2 && hexDigit(text[0]) >= 0 && hexDigit(text[1]) >= 0
}

func hexPair(text string) byte { return byte(hexDigit(text[0])<<4 | hexDigit(text[1])) }

// unfolder finds where the bytes that fold gave came from. It only moves forward.
type unfolder struct {
	text string
	// at is an offset in text, and count the number of folded bytes before it.
	at, count int
}

// span returns the offsets in the text of the folded byte with this index, or the text's end.
func (u *unfolder) span(index int) (start, end int) {
	for u.at < len(u.text) {
		c, size := u.text[u.at], 1
		if startsEscape(c) {
			c, size = unescape(u.text[u.at:])
		}
		if folded[c] != 0 {
			if u.count >= index {
				return u.at, u.at + size
			}
			u.count++
		}
		u.at += size
	}
	return u.at, u.at
}
