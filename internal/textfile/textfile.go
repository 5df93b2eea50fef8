// Package textfile reads and writes the files that people edit.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns the file as Clean text. A file of more than limit bytes is refused.
func Read(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return ReadOpen(f, limit)
}

// ReadOpen is Read for a file that is open already, such as standard input.
func ReadOpen(f *os.File, limit int64) ([]byte, error) {
	path := f.Name()
	tooLarge := fmt.Errorf("%s: the file is larger than the limit of %d MiB", path, limit>>20)
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > limit {
		return nil, tooLarge
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	size, err := content.ReadFrom(io.LimitReader(f, limit+1)) // a pipe has no size
	if err != nil {
		return nil, err
	}
	if size > limit {
		return nil, tooLarge
	}
	data, err := Clean(content.Bytes())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

// Clean decodes data by its byte-order mark, if it has one, and ends its lines with LF alone.
// It returns data itself if that is ASCII at its start and has no CR, since a file may be huge.
func Clean(data []byte) (_ []byte, err error) {
	if len(data) > 0 && data[0] >= utf8.RuneSelf {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	switch {
	case !bytes.ContainsRune(data, '\r'):
		return data, err
	case !bytes.ContainsRune(data, '\n'): // taken as one line, a file that starts with a comment would hold nothing
		return bytes.ReplaceAll(data, []byte("\r"), []byte("\n")), err
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), err
}
