// Package plainjson writes JSON as the real services do, and as people and models read it:
// <, > and & stay as they are, where encoding/json would escape them for HTML.
package plainjson

import (
	"bytes"
	"encoding/json"
	"io"
)

// NewEncoder is json.NewEncoder without that escaping. Each value ends in a newline.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Marshal is json.Marshal without that escaping.
func Marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	err := NewEncoder(&out).Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// OrNull returns nil for the zero value, so that it is written as null.
func OrNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
