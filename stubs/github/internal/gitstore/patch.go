package gitstore

import (
	"iter"
	"strconv"
	"strings"
)

// Line is one line of a file's patch, other than a hunk's header.
type Line struct {
	// Position counts lines below the first header. Later headers count too.
	Position int
	// Old and New are the line's numbers in each version, or 0 where that version lacks it.
	// Both are 0 for the note about a missing final newline.
	Old, New int
	// Hunk numbers the hunks from 1.
	Hunk int
	// Context is the hunk from its header to this line.
	Context string
}

// Lines yields the lines of the patch.
func (f *FileDiff) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		var oldLine, newLine, hunk, start, end int
		position := -1
		for text := range strings.Lines(f.Patch) {
			position++
			end += len(text)
			if text[0] == '@' {
				oldLine, newLine = parseHunkHeader(text)
				hunk, start = hunk+1, end-len(text)
				continue
			}
			line := Line{Position: position, Hunk: hunk, Context: strings.TrimSuffix(f.Patch[start:end], "\n")}
			if text[0] == ' ' || text[0] == '-' {
				line.Old = oldLine
				oldLine++
			}
			if text[0] == ' ' || text[0] == '+' {
				line.New = newLine
				newLine++
			}
			if !yield(line) {
				return
			}
		}
	}
}

// parseHunkHeader returns the first line of each side in "@@ -1,2 +3,4 @@".
func parseHunkHeader(header string) (oldLine, newLine int) {
	numberAfter := func(sign string) int {
		_, text, _ := strings.Cut(header, sign)
		n, _ := strconv.Atoi(text[:max(strings.IndexAny(text, ", "), 0)])
		return n
	}
	return numberAfter("-"), numberAfter("+")
}

// Follow returns the number that a line of the old version has in the new one.
// It returns 0 if the change removed or rewrote the line.
func (f *FileDiff) Follow(oldLine int) int {
	if f.Patch == "" && f.Old.ID != f.New.ID {
		return 0 // one version is binary
	}
	shift := 0
	for line := range f.Lines() {
		switch {
		case line.Old == oldLine:
			return line.New
		case line.Old > oldLine:
			return oldLine + shift
		case line.Old == 0 && line.New != 0:
			shift++
		case line.Old != 0 && line.New == 0:
			shift--
		}
	}
	return oldLine + shift
}
