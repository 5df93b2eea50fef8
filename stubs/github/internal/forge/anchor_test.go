package forge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
)

// row is a line of a patch, numbered as the patch is written. Its position is its index.
type row struct {
	text   string
	hunk   int
	number map[string]int // by side
}

// rowsOf turns each byte into a line that is kept, removed or added, or into a gap between hunks.
func rowsOf(edits []byte) (rows []row) {
	left, right, hunk, gap := 1, 1, 0, true
	for _, edit := range edits {
		kind := " -+."[edit%4]
		if kind == '.' {
			left, right, gap = left+2, right+2, true
			continue
		}
		if gap {
			hunk, gap = hunk+1, false
			rows = append(rows, row{text: fmt.Sprintf("@@ -%d +%d @@", left, right)})
		}
		number := map[string]int{}
		if kind != '+' {
			number[SideLeft], left = left, left+1
		}
		if kind != '-' {
			number[SideRight], right = right, right+1
		}
		rows = append(rows, row{string(kind) + "@@ -7 +7 @@", hunk, number})
	}
	return rows
}

func FuzzAnchor(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		edits := make([]byte, random.IntN(14))
		for i := range edits {
			edits[i] = byte(random.IntN(7))
		}
		f.Add(edits, int8(random.IntN(12)-1), int8(random.IntN(7)-1), random.IntN(2) == 0, random.IntN(2) == 0)
	}
	sides := map[bool]string{true: SideLeft, false: SideRight}
	f.Fuzz(func(t *testing.T, edits []byte, line, startLine int8, onLeft, startsLeft bool) {
		rows := rowsOf(edits[:min(len(edits), 100)])
		var texts []string
		for _, r := range rows {
			texts = append(texts, r.text)
		}
		file := &gitstore.FileDiff{Patch: strings.Join(texts, "\n")}
		find := func(side string, number int) int {
			return slices.IndexFunc(rows, func(r row) bool { return number > 0 && r.number[side] == number })
		}
		at := NewThread{Line: Optional[int]{Set: true, Value: int(line)}, Side: sides[onLeft], StartLine: int(startLine), StartSide: sides[startsLeft]}
		start, end := find(at.StartSide, at.StartLine), find(at.Side, at.Line.Value)

		var anchor Anchor
		found, problem := anchor.byLine(file, at)
		fits := end > 0 && (startLine == 0 || start > 0 && start < end && rows[start].hunk == rows[end].hunk)
		require.Equal(t, fits, problem == nil, "%+v in\n%s", at, file.Patch)
		if fits {
			require.Equal(t, end, anchor.Position)
			header := slices.IndexFunc(rows, func(r row) bool { return r.hunk == rows[end].hunk }) - 1
			require.Equal(t, strings.Join(texts[header:end+1], "\n"), found.Context)
		}
		if old := find(SideLeft, int(line)); old > 0 {
			require.Equal(t, rows[old].number[SideRight], file.Follow(int(line)))
		}

		anchor, position := Anchor{Side: SideRight}, int(line)
		_, problem = anchor.byPosition(file, position)
		require.Equal(t, position > 0 && position < len(rows), problem == nil)
		if problem == nil {
			if rows[position].hunk == 0 {
				position-- // a header stands for the line before it
			}
			require.Equal(t, position, find(anchor.Side, anchor.Line))
		}
	})
}
