package report

import (
	"bytes"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/forgerig/forgerig/internal/plainjson"
)

// JSON encodes a value as every JSON file of the evidence is written: indented by two spaces,
// in ASCII, with a final newline.
func JSON(value any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := plainjson.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	ascii := make([]byte, 0, encoded.Len())
	for _, r := range encoded.String() {
		if r < utf8.RuneSelf {
			ascii = append(ascii, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
	}
	return ascii, nil
}
