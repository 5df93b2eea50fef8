// Package dotenv reads files of NAME=VALUE lines that hold secrets. No error quotes the file.
package dotenv

import (
	"fmt"
	"strings"

	"github.com/joho/godotenv"

	"github.com/forgerig/forgerig/internal/textfile"
)

const (
	maxBytes = 1 << 20
	// maxValueLines has room for any private key.
	maxValueLines = 200
)

// Read returns a file's values by name. A $ in a value is plain text.
func Read(path string) (map[string]string, error) {
	text, err := textfile.Read(path, maxBytes)
	if err != nil {
		return nil, err
	}
	values, err := parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return values, nil
}

// parse hands godotenv one entry at a time, because its errors have no line and quote the secrets.
func parse(text string) (map[string]string, error) {
	// godotenv would take a $ in a secret for a variable, and silently drop the rest of the word.
	const dollar = "\x00"
	lines := strings.SplitAfter(strings.NewReplacer("$", dollar, "\r", "\n").Replace(text), "\n")
	values := map[string]string{}
	for at := 0; at < len(lines); {
		entry, length := firstEntry(lines[at:])
		if _, unnamed := entry[""]; length == 0 || unnamed {
			return nil, fmt.Errorf("%d: the line is not NAME=VALUE, or its quote is not closed", at+1)
		}
		for name, value := range entry {
			if _, twice := values[name]; twice {
				return nil, fmt.Errorf("%d: the name is set on an earlier line too", at+1)
			}
			values[name] = strings.TrimSpace(strings.ReplaceAll(value, dollar, "$"))
		}
		at += length
	}
	return values, nil
}

// firstEntry returns the entry that starts the lines and how many it takes, or zero.
func firstEntry(lines []string) (entry map[string]string, length int) {
	// godotenv panics on a value that is only a comment, as in `NAME= # none`.
	defer func() { _ = recover() }()
	for n := 1; n <= min(len(lines), maxValueLines); n++ {
		if entry, err := godotenv.Unmarshal(strings.Join(lines[:n], "")); err == nil {
			return entry, n
		}
	}
	return nil, 0
}
