package apitest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// history makes random changes in a working folder.
type history struct {
	clone
	*rand.Rand
	files map[string]string
	named int
}

func (h *history) name() string {
	h.named++
	forms := []string{"plain%d.go", "dir/café %d.txt", "dir/深い/%d.md", "with space %d", "-dash%d", "a/b/c/%d"}
	return fmt.Sprintf(forms[h.IntN(len(forms))], h.named)
}

// line is often one that looks like a part of a diff, or one that repeats.
func (h *history) line(end string) string {
	if tricky := []string{"", "}", "@@ -1 +1 @@", "diff --git a/x b/x", "-- a", "++ b", `\ No newline`, "func f() {", "ü"}; h.IntN(3) == 0 {
		return tricky[h.IntN(len(tricky))] + end
	}
	return fmt.Sprint("text ", h.IntN(1e6), end)
}

func (h *history) content() string {
	end := []string{"\n", "\n", "\r\n"}[h.IntN(3)]
	var text string
	for range h.IntN(70) {
		text += h.line(end)
	}
	switch h.IntN(6) {
	case 0:
		return "\x00" + text
	case 1:
		return strings.TrimSuffix(text, end)
	}
	return text
}

func (h *history) edited(text string) string {
	lines := slices.Collect(strings.Lines(text))
	for range 1 + h.IntN(5) {
		at := h.IntN(len(lines) + 1)
		lines = slices.Replace(lines, at, min(at+h.IntN(3), len(lines)), []string{h.line("\n"), h.line("\n")}[:h.IntN(3)]...)
	}
	return strings.Join(lines, "")
}

func (h *history) set(name, content string) {
	h.files[name] = content
	h.write(name, content)
}

func (h *history) step() {
	for range 6 {
		names := slices.Sorted(maps.Keys(h.files))
		name := names[h.IntN(len(names))]
		switch content, kind := h.files[name], h.IntN(8); kind {
		case 0:
			h.set(h.name(), h.content())
		case 1, 2, 3: // delete, rename, or rename and edit
			delete(h.files, name)
			require.NoError(h.rig.t, os.Remove(filepath.Join(h.dir, name)))
			if kind > 1 {
				h.set(h.name(), map[int]string{2: content, 3: h.edited(content)}[kind])
			}
		default:
			h.set(name, h.edited(content))
		}
	}
	h.commit("Step")
}

func TestPullRequestsAgreeWithGitDiff(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := start(t, "users: [alice]\norgs: {acme: [alice]}\nrate_limit: off\nrepos: {acme/shop: {}}")
			h := &history{clone: r.folder(), Rand: rand.New(rand.NewPCG(seed, 1)), files: map[string]string{}}
			h.git("init", "-b", "main")
			for range 12 {
				h.set(h.name(), h.content())
			}
			h.commit("Start")
			h.git("checkout", "-b", "topic")
			h.step()
			h.step()
			h.git("checkout", "main")
			h.commit("The base moves on", "unrelated", "x\n")
			h.git("push", r.alice.remote("acme/shop"), "main", "topic")
			pull := r.alice.post("/pulls", `{"title":"T","head":"topic","base":"main"}`).is(201, "commits", 2)

			assert.Equal(t, h.git("diff", "main...topic"), r.alice.accepting("diff").get("/pulls/1").is(200).body)
			files, _, err := gitdiff.Parse(strings.NewReader(h.git("diff", "--inter-hunk-context=1", "main...topic")))
			require.NoError(t, err)
			listed := r.alice.get("/pulls/1/files?per_page=100").is(200, "#", len(files))
			var added, deleted int64
			for i, file := range files {
				a, d := checkFile(r, file, listed, i)
				added, deleted = added+a, deleted+d
			}
			pull.is(201, "changed_files", len(files), "additions", added, "deletions", deleted)
		})
	}
}

// checkFile compares one item of the list with git's diff, and tries a comment at each edge of each hunk.
func checkFile(r *rig, file *gitdiff.File, listed reply, i int) (added, deleted int64) {
	name, status, previous := file.NewName, "modified", absent
	switch {
	case file.IsNew:
		status = "added"
	case file.IsDelete:
		name, status = file.OldName, "removed"
	case file.IsRename:
		status, previous = "renamed", file.OldName
	}
	var patch string
	shown := map[string]map[int64]bool{"LEFT": {1: false}, "RIGHT": {1: false}}
	for _, hunk := range file.TextFragments {
		added, deleted, patch = added+hunk.LinesAdded, deleted+hunk.LinesDeleted, patch+hunk.String()
		for side, span := range map[string][2]int64{"LEFT": {hunk.OldPosition, hunk.OldLines}, "RIGHT": {hunk.NewPosition, hunk.NewLines}} {
			if first, end := span[0], span[0]+span[1]; end > first {
				shown[side][first-1], shown[side][first], shown[side][end-1], shown[side][end] = false, true, true, false
			}
		}
	}
	at := func(key string) string { return fmt.Sprint(i, ".", key) }
	listed.is(200, at("filename"), name, at("status"), status, at("previous_filename"), previous, at("additions"), added, at("deletions"), deleted)
	if patch == "" {
		listed.is(200, at("patch"), absent)
	} else {
		fragments, _, err := gitdiff.Parse(strings.NewReader("--- a/f\n+++ b/f\n" + listed.at(at("patch")) + "\n"))
		require.NoError(r.t, err)
		assert.Equal(r.t, file.TextFragments, fragments[0].TextFragments, name)
	}
	for side, lines := range shown {
		for line, accepted := range lines {
			got := r.alice.comment(`"path":%q,"side":%q,"line":%d`, name, side, line)
			assert.Equal(r.t, map[bool]int{true: 201, false: 422}[accepted], got.status, "%s %s %d", name, side, line)
		}
	}
	return added, deleted
}
