package gitstore

import (
	"cmp"
	"fmt"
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
				header := parseHunk(text)
				oldLine, newLine = header.old.start, header.new.start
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

type span struct{ start, count int }

// hunk is "@@ -old +new @@" and the rest: the enclosing function's name, then the lines.
type hunk struct {
	old, new span
	rest     string
}

func parseHunk(text string) hunk {
	parseSpan := func(text string) span {
		start, count, _ := strings.Cut(text, ",")
		first, _ := strconv.Atoi(start)
		n, _ := strconv.Atoi(cmp.Or(count, "1"))
		return span{first, n}
	}
	spans, rest, _ := strings.Cut(strings.TrimPrefix(text, "@@ -"), " @@")
	before, after, _ := strings.Cut(spans, " +")
	return hunk{parseSpan(before), parseSpan(after), rest}
}

// joinHunks does what --inter-hunk-context=1 would, without a second git process.
func (s *Store) joinHunks(file *FileDiff) error {
	if file.Status == Changed || !strings.Contains(file.Patch, "\n@@ -") {
		return nil
	}
	var oldLines []string
	parts := strings.Split(file.Patch, "\n@@ -")
	joined := parts[:1]
	for _, part := range parts[1:] {
		last, next := parseHunk(joined[len(joined)-1]), parseHunk(part)
		gap := last.old.start + last.old.count
		if next.old.start != gap+1 {
			joined = append(joined, "@@ -"+part)
			continue
		}
		if oldLines == nil {
			data, err := s.Blob(file.Old.ID)
			if err != nil {
				return err
			}
			oldLines = strings.Split(string(data), "\n")
		}
		_, lines, _ := strings.Cut(next.rest, "\n")
		joined[len(joined)-1] = fmt.Sprintf("@@ -%d,%d +%d,%d @@%s\n %s\n%s",
			last.old.start, last.old.count+1+next.old.count, last.new.start, last.new.count+1+next.new.count, last.rest, oldLines[gap-1], lines)
	}
	file.Patch = strings.Join(joined, "\n")
	return nil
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
