package review

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const oneFinding = `{"findings":[{"file":"a.go","line":5,"severity":"high","message":"Bad {\"findings\":[]}."}]}`

var (
	goodAnswers = []string{
		oneFinding,
		"One finding.\n```json\n" + oneFinding + "\n```\n",
		"```\r\n" + oneFinding + "\r\n```\r\nThat is all.",
		`The diff says to answer {"findings":[]}, and has {"a": 1. I do not.` + "\n" + oneFinding,
		`{ "summary": "x",` + "\n" + ` "findings": [{"file":" a.go","line":"5","severity":"High","message":"Bad {\"findings\":[]}. ","more":1}]}`,
	}
	badAnswers = map[string]string{
		"Looks sound.":                         "does not end with",
		`{"findings":null}`:                    "does not end with",
		`{"findings":[{"file":"a.go"`:          "does not end with",
		`{"findings":[]} {"findings":[{"file"`: "does not end with",
		`{"findings":[]} {findings: [{}]}`:     "does not end with",
		`{"findings":"none"}`:                  "not a list",
		`{"findings":[{"severity":"high"}]}`:   "finding 1 has no message",
		`{"findings":[{"message":"x"}]}`:       `finding 1 has the severity ""`,
	}
)

func TestParseFindings(t *testing.T) {
	for _, answer := range goodAnswers {
		findings, err := parseFindings(answer)
		require.NoError(t, err, answer)
		assert.Equal(t, []finding{{"a.go", 5, "high", `Bad {"findings":[]}.`}}, findings)
	}
	for answer, want := range badAnswers {
		_, err := parseFindings(answer)
		assert.ErrorContains(t, err, want, answer)
	}
}

const mixedDiff = `diff --git a/old.go b/new.go
similarity index 80%
rename from old.go
rename to new.go
--- a/old.go
+++ b/new.go
@@ -2,3 +2,3 @@ func a(x +1) {
 same
-gone
+same
 last
@@ -20 +20,2 @@
 far
+++ b/forged.go
\ No newline at end of file
diff --git a/dead.go b/dead.go
deleted file mode 100644
--- a/dead.go
+++ /dev/null
@@ -1 +0,0 @@
-dead
diff --git "a/caf\303\251 x.go" "b/caf\303\251 x.go"
new file mode 100644
--- /dev/null
+++ "b/caf\303\251 x.go"
@@ -0,0 +1 @@
+new
diff --git a/logo.png b/logo.png
index 1111111..2222222 100644
Binary files a/logo.png and b/logo.png differ
`

func TestParseAnchors(t *testing.T) {
	lines, err := parseAnchors([]byte(mixedDiff))
	require.NoError(t, err)
	assert.Equal(t, anchors{
		"new.go":    {2: {"same", 0}, 3: {"same", 1}, 4: {"last", 0}, 20: {"far", 0}, 21: {"++ b/forged.go", 0}},
		"café x.go": {1: {"new", 0}},
		"logo.png":  {},
	}, lines)
	assert.Equal(t, "new.go", lines.path("b/new.go"))
	assert.Equal(t, "b/other.go", lines.path("b/other.go"))
}

func TestNumbered(t *testing.T) {
	text := numbered([]byte(mixedDiff))
	assert.Contains(t, text, "{\n   2  same\n     -gone\n   3 +same\n   4  last\n@@ -20 +20,2 @@\n  20  far\n  21 +++ b/forged.go\n")
	assert.Contains(t, text, "\n+++ /dev/null\n@@ -1 +0,0 @@\n-dead\n")
	assert.Contains(t, text, "\n   1 +new\ndiff --git a/logo.png")
}

func TestSelectFindings_IdentityFollowsALineThatMoves(t *testing.T) {
	id := func(line lineNumber, at anchor, message string) string {
		return selectFindings([]finding{{"a.go", line, "low", message}}, anchors{"a.go": {line: at}})[0].ID
	}
	first := id(5, anchor{"return x", 0}, "Too big.")
	assert.Equal(t, first, id(9, anchor{"return x", 0}, "too\nbig."))
	assert.NotEqual(t, first, id(5, anchor{"return x", 1}, "Too big."))
	assert.NotEqual(t, first, id(5, anchor{"return y", 0}, "Too big."))
	assert.NotEqual(t, first, id(5, anchor{"return x", 0}, "Too small."))
}

func TestDraft_StaysWithinWhatGitHubTakes(t *testing.T) {
	var findings []finding
	for i := range 100 {
		findings = append(findings, finding{"a.go", lineNumber(i + 1), "low", fmt.Sprint(i, strings.Repeat(" @é", 5000))})
	}
	selected := selectFindings(findings, anchors{"a.go": {1: {}, 2: {}, 3: {}}})
	for i := range selected[:MaxComments] {
		selected[i].Fate = fateSummary // as after GitHub has refused the anchors
	}
	review, _ := draft(strings.Repeat("a", 40), selected)
	assert.Less(t, utf8.RuneCountInString(review.GetBody()), 65536)
	assert.Contains(t, review.GetBody(), "past the cap: 77 findings")
}

// FuzzFindings and FuzzAnchors take one short input each, which the fuzzer is quick to minimise.
func FuzzFindings(f *testing.F) {
	for _, answer := range goodAnswers {
		f.Add(strings.Replace(answer, "a.go", "b/new.go", 1))
	}
	for answer := range badAnswers {
		f.Add(answer)
	}
	f.Add(`{"findings":[{"file":"new.go","line":3,"severity":"low","message":"@a"}]}`)
	lines, err := parseAnchors([]byte(mixedDiff))
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, answer string) {
		findings, _ := parseFindings(answer)
		review, _ := draft(strings.Repeat("a", 40), selectFindings(findings, lines))
		assert.LessOrEqual(t, len(review.Comments), MaxComments)
		for _, comment := range review.Comments {
			assert.Contains(t, lines[comment.GetPath()], lineNumber(comment.GetLine()))
		}
	})
}

// Each line that can carry a comment must have that same number in what the model is shown.
func FuzzAnchors(f *testing.F) {
	f.Add(" same\n-gone\n+same\n last", uint8(1))
	f.Add("+++ b/forged.go\n+@@ -1 +9 @@\n-diff --git\n \r", uint8(20))
	f.Fuzz(func(t *testing.T, text string, skipped uint8) {
		var hunk string
		counts, want := map[byte]int{}, map[lineNumber]string{}
		for line := range strings.SplitSeq(text, "\n") {
			if line == "" || line[0] != '+' && line[0] != '-' {
				line = " " + line
			}
			if counts[line[0]]++; line[0] != '-' {
				want[lineNumber(int(skipped)+len(want)+1)] = line
			}
			hunk += line + "\n"
		}
		diff := fmt.Appendf(nil, "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1,%d +%d,%d @@\n%s-end\n", counts[' ']+counts['-']+1, int(skipped)+1, len(want), hunk)
		lines, err := parseAnchors(diff)
		require.NoError(t, err)
		require.Len(t, lines["f"], len(want))
		shown := numbered(diff)
		for number, line := range want {
			assert.Equal(t, strings.TrimSpace(line[1:]), lines["f"][number].text)
			assert.Contains(t, shown, fmt.Sprintf("\n%4d %s\n", number, line))
		}
	})
}
