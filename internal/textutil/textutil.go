// Package textutil cuts and respells text.
package textutil

import (
	"strings"
	"unicode/utf8"
)

// Head returns at most the first n bytes of text, without splitting a character.
func Head(text string, n int) string {
	if n >= len(text) {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}

// OneLine turns each run of white space into one space, and leaves none at the ends.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Plural returns the wording that fits a count.
func Plural(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// CamelCase turns start_line into startLine.
func CamelCase(snake string) string {
	words := strings.Split(snake, "_")
	for i, word := range words {
		if i > 0 && word != "" {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

// EnvName turns my-bot into MY_BOT, for the name of a variable.
func EnvName(name string) string { return strings.ToUpper(strings.ReplaceAll(name, "-", "_")) }
