package gitstore

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHunksOneLineApartAreJoinedInThePatchOnly(t *testing.T) {
	s := New(t.TempDir())
	base := commitFiles(t, s, 0, nil, "f", "a\n1\n2\n3\n4\n5\n6\n7\nb\n")
	head := commitFiles(t, s, 1, []string{base}, "f", "A\n1\n2\n3\n4\n5\n6\n7\nB\n")
	diff, err := s.Diff(base, head)
	require.NoError(t, err)
	assert.Equal(t, "@@ -1,9 +1,9 @@\n-a\n+A\n 1\n 2\n 3\n 4\n 5\n 6\n 7\n-b\n+B", diff.File("f").Patch)
	assert.Equal(t, 2, strings.Count(diff.Text, "\n@@ "))
}

func TestFollow(t *testing.T) {
	s := New(t.TempDir())
	base := commitFiles(t, s, 0, nil, "f", "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14\n15\n16\n17\n18\n")
	head := commitFiles(t, s, 1, []string{base}, "f", "new\nnew\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\nchanged\n14\n15\n16\n17\n18\n")
	diff, err := s.Diff(base, head)
	require.NoError(t, err)
	for before, after := range map[int]int{1: 3, 6: 8, 11: 13, 12: 0, 13: 0, 14: 15, 18: 19} {
		assert.Equal(t, after, diff.File("f").Follow(before), "line %d", before)
	}
}

func FuzzParseDiff(f *testing.F) {
	f.Add(":100644 100644 a b M\x00f\x00\x00diff --git a/f b/f\n@@ -1 +1,2 @@\n-a\n+b\n+c\n\\ No newline at end of file\n")
	f.Add(":100644 120000 a b T\x00f\x00:100644 100644 a a R100\x00x\x00y\x00")
	f.Fuzz(func(t *testing.T, out string) {
		diff, err := parseDiff(out)
		if err != nil {
			return
		}
		for _, file := range diff.Files {
			position := -1
			for line := range file.Lines() {
				require.Greater(t, line.Position, position)
				position = line.Position
			}
		}
	})
}
