// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"strings"
)

// maxListed is the most names that a hint spells out.
const maxListed = 12

// Nearest returns the name closest to word, and whether it is close enough to be a likely typo.
func Nearest(word string, names []string) (nearest string, likely bool) {
	best := -1
	for _, name := range names {
		if d := Distance(strings.ToLower(word), strings.ToLower(name)); best < 0 || d < best {
			best, nearest = d, name
		}
	}
	return nearest, best >= 0 && best <= max(2, len(word)/3)
}

// Hint returns a parenthesis to append to an error about the unknown word, with a leading space.
// It is empty when there are no names.
func Hint(word string, names []string) string {
	nearest, likely := Nearest(word, names)
	switch {
	case len(names) == 0:
		return ""
	case likely:
		return fmt.Sprintf(" (did you mean %q?)", nearest)
	case len(names) > maxListed:
		return fmt.Sprintf(" (the nearest is %q)", nearest)
	}
	return " (known: " + strings.Join(names, ", ") + ")"
}

// Distance counts the byte insertions, deletions, substitutions and swaps between a and b.
// Only the first 256 bytes of each count, so that a huge word stays cheap.
func Distance(a, b string) int {
	a, b = a[:min(len(a), 256)], b[:min(len(b), 256)]
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			substitute := last[j-1]
			if a[i-1] != b[j-1] {
				substitute++
			}
			row[j] = min(substitute, last[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
