// Package jsonsize measures JSON before it is decoded, which takes a hundred times the memory of a dense document.
package jsonsize

import (
	"bytes"
	"fmt"
)

// Limits on the JSON of one request. They bound the memory and the recursion of all that reads it.
const (
	maxValues = 1_000_000
	MaxDepth  = 128
)

// ErrTooLarge is the error for a request past a limit. Its text is the limit, for the caller to word.
var ErrTooLarge = fmt.Errorf("%d JSON values in %d levels", maxValues, MaxDepth)

// Check returns ErrTooLarge if a request's JSON has too many values or levels. It need not be valid.
func Check(data []byte) error {
	if size := Of(data); size.Items+size.Members > maxValues || size.TooDeep {
		return ErrTooLarge
	}
	return nil
}

// Size counts the items of all lists and the members of all objects. An empty one counts as having one.
type Size struct {
	Items, Members int
	// TooDeep is set if the count stopped at more than MaxDepth levels.
	TooDeep bool
}

// Of measures a document, without allocating.
func Of(data []byte) (size Size) {
	var inList [MaxDepth + 1]bool
	for i, depth := 0, 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i = endOfString(data, i)
		case ']', '}':
			depth = max(depth-1, 0)
		case '[', '{':
			if depth++; depth > MaxDepth {
				size.TooDeep = true
				return size
			}
			inList[depth] = data[i] == '['
			fallthrough
		case ',':
			if inList[depth] {
				size.Items++
			} else {
				size.Members++
			}
		}
	}
	return size
}

// endOfString returns the index of the quote that closes the one at start, or else the end of data.
func endOfString(data []byte, start int) int {
	for end := start; ; {
		next := bytes.IndexByte(data[end+1:], '"')
		if next < 0 {
			return len(data)
		}
		end += 1 + next
		backslashes := 0
		for data[end-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end
		}
	}
}
