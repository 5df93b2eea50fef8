package review

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// anchors holds, by file, the lines that can carry a comment: those that a hunk adds or shows as context.
type anchors map[string]map[lineNumber]anchor

// anchor identifies a line by its text, which a later push that only moves the line leaves alone.
type anchor struct {
	text string
	// occurrence tells lines with the same text apart.
	occurrence int
}

func parseAnchors(diff []byte) (anchors, error) {
	files, _, err := gitdiff.Parse(bytes.NewReader(diff))
	if err != nil {
		return nil, fmt.Errorf("parse the diff: %w", err)
	}
	all := anchors{}
	for _, file := range files {
		if file.IsDelete {
			continue
		}
		lines, seen := map[lineNumber]anchor{}, map[string]int{}
		for _, hunk := range file.TextFragments {
			number := lineNumber(hunk.NewPosition)
			for _, line := range hunk.Lines {
				if line.New() {
					text := strings.TrimSpace(line.Line)
					lines[number] = anchor{text, seen[text]}
					seen[text]++
					number++
				}
			}
		}
		all[file.NewName] = lines
	}
	return all, nil
}

// path returns the diff's own name for a file, which models also write as ./NAME and b/NAME.
func (a anchors) path(file string) string {
	for _, prefix := range []string{"", "./", "b/", "a/", "/"} {
		if name, ok := strings.CutPrefix(file, prefix); ok && a[name] != nil {
			return name
		}
	}
	return file
}
