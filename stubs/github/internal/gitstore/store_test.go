package gitstore

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// commitFiles commits files, given as path and content in turn, on top of the first parent.
func commitFiles(t *testing.T, s *Store, second int64, parents []string, files ...string) string {
	t.Helper()
	commit := Commit{Parents: parents, Message: fmt.Sprintln("Change", files)}
	commit.Author = Signature{"Alice", "alice@example.com", time.Unix(1e9+second, 0).UTC()}
	commit.Committer = commit.Author
	var changes []Entry
	for i := 0; i < len(files); i += 2 {
		changes = append(changes, Entry{files[i], ModeFile, s.WriteBlob([]byte(files[i+1]))})
	}
	tree, err := s.TreeOf(commit.FirstParent())
	require.NoError(t, err)
	commit.Tree, err = s.Edit(tree, changes)
	require.NoError(t, err)
	return s.WriteCommit(commit)
}

// ask runs git in the store's own repository.
func ask(t *testing.T, s *Store, args ...string) string {
	t.Helper()
	out, err := s.output(nil, args...)
	require.NoError(t, err)
	return out
}

// gitIn runs git in a working folder.
func gitIn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, err := outputOf(command(context.Background(), nil, append([]string{"-C", dir, "-c", "user.name=A", "-c", "user.email=a@example.com"}, args...)...))
	require.NoError(t, err)
	return out
}

func TestStoreNeedsNoDiskUntilGitRuns(t *testing.T) {
	dir := t.TempDir()
	s := New(dir)
	base := commitFiles(t, s, 0, nil, "a/b.txt", "one\n", "a.txt", "", "a0", strings.Repeat("x", 200_000))
	head := commitFiles(t, s, 1, []string{base}, "a/b.txt", "two\n")
	_, err := s.Merge(base, head)
	require.NoError(t, err)
	made, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, made)

	assert.Equal(t, "two\n", ask(t, s, "show", head+":a/b.txt"))
	ask(t, s, "fsck", "--strict", "--full", head)
}

func TestEditRefusals(t *testing.T) {
	s := New(t.TempDir())
	tree, err := s.TreeOf(commitFiles(t, s, 0, nil, "dir/file", "x"))
	require.NoError(t, err)
	blob := s.WriteBlob(nil)
	for change, want := range map[Entry]error{
		{"dir/file/inner", ModeFile, blob}: ErrNotDir,
		{Path: "dir/other"}:                ErrNotFound,
		{"/abs", ModeFile, blob}:           ErrBadPath,
		{"a/../b", ModeFile, blob}:         ErrBadPath,
		{".GIT/config", ModeFile, blob}:    ErrBadPath,
	} {
		_, err := s.Edit(tree, []Entry{change})
		assert.ErrorIs(t, err, want, change.Path)
	}
	emptied, err := s.Edit(tree, []Entry{{Path: "dir/file"}})
	require.NoError(t, err)
	assert.Equal(t, EmptyTree, emptied)
}

func TestMergeAndPick(t *testing.T) {
	s := New(t.TempDir())
	base := commitFiles(t, s, 0, nil, "f", "1\n2\n3\n4\n5\n")
	top := commitFiles(t, s, 1, []string{base}, "f", "one\n2\n3\n4\n5\n")
	bottom := commitFiles(t, s, 2, []string{base}, "f", "1\n2\n3\n4\nfive\n")

	tree, err := s.Merge(top, bottom)
	require.NoError(t, err)
	entry, err := s.Lookup(tree, "f")
	require.NoError(t, err)
	data, err := s.Blob(entry.ID)
	require.NoError(t, err)
	assert.Equal(t, "one\n2\n3\n4\nfive\n", string(data))

	commit, err := s.Commit(bottom)
	require.NoError(t, err)
	onto, err := s.TreeOf(top)
	require.NoError(t, err)
	picked, err := s.Pick(commit, onto)
	require.NoError(t, err)
	assert.Equal(t, tree, picked)

	_, err = s.Merge(top, commitFiles(t, s, 3, []string{base}, "f", "uno\n2\n3\n4\n5\n"))
	assert.ErrorIs(t, err, ErrConflict)
}

func TestMergeAgreesWithGit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	s := New(t.TempDir())
	paths := []string{"a", "b", "d/c", "d/e", "d/f/g", "h/i", "new", "d/new", "h/new", "x/c"}
	var files []string
	for _, path := range paths[:6] {
		files = append(files, path, strings.Repeat(path+"\n", 20))
	}
	base, err := s.Commit(commitFiles(t, s, 0, nil, files...))
	require.NoError(t, err)
	change := func() string {
		commit := Commit{Tree: base.Tree, Parents: []string{base.ID}, Author: base.Author, Committer: base.Author, Message: fmt.Sprint(random.Int())}
		for range 1 + random.IntN(2) {
			from, _ := s.Lookup(base.Tree, paths[random.IntN(6)])
			to := paths[random.IntN(len(paths))]
			edits := [][]Entry{{{Path: from.Path}}, {{Path: from.Path}, {to, ModeFile, from.ID}}, {{to, ModeFile, s.WriteBlob(fmt.Append(nil, random.IntN(2)))}}}
			if tree, err := s.Edit(commit.Tree, edits[random.IntN(3)]); err == nil {
				commit.Tree = tree
			}
		}
		return s.WriteCommit(commit)
	}
	inProcess := 0
	for range 80 {
		ours, theirs := change(), change()
		if tree, ok := s.mergeApart(base.ID, ours, theirs); ok {
			inProcess++
			assert.Equal(t, ask(t, s, "merge-tree", "--write-tree", ours, theirs), tree+"\n")
		}
	}
	assert.Greater(t, inProcess, 20)
}

func TestHistoryAgreesWithGit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := New(t.TempDir())
	ids := []string{commitFiles(t, s, 0, nil, "f0", "root")}
	for i := 1; i < 60; i++ {
		parents := []string{ids[max(0, i-1-random.IntN(5))]}
		if other := ids[random.IntN(i)]; random.IntN(4) == 0 && other != parents[0] {
			parents = append(parents, other)
		}
		ids = append(ids, commitFiles(t, s, int64(i), parents, fmt.Sprint("f", random.IntN(4)), fmt.Sprint(i)))
	}
	for range 20 {
		base, head := ids[random.IntN(len(ids))], ids[random.IntN(len(ids))]
		got, err := s.Compare(base, head)
		require.NoError(t, err)
		var ahead string
		for _, commit := range got.Ahead {
			ahead += commit.ID + "\n"
		}
		assert.Equal(t, ask(t, s, "rev-list", "--reverse", base+".."+head), ahead)
		assert.Equal(t, ask(t, s, "rev-list", "--count", head+".."+base), fmt.Sprintln(got.Behind))
		assert.Contains(t, strings.Fields(ask(t, s, "merge-base", "--all", base, head)), got.MergeBase)

		var log string
		for commit, err := range s.Log(head, "") {
			require.NoError(t, err)
			log += commit.ID + "\n"
		}
		assert.Equal(t, ask(t, s, "rev-list", head), log)
	}
}

func TestImport(t *testing.T) {
	full := t.TempDir()
	gitIn(t, full, "init", "-b", "trunk")
	for _, content := range []string{"one\n", "two\n"} {
		require.NoError(t, os.WriteFile(filepath.Join(full, "f"), []byte(content), 0o600))
		gitIn(t, full, "add", "f")
		gitIn(t, full, "commit", "-m", content)
	}
	gitIn(t, full, "tag", "-a", "v1", "-m", "First")
	head := strings.TrimSpace(gitIn(t, full, "rev-parse", "HEAD"))
	shallow := filepath.Join(t.TempDir(), "café: two")
	gitIn(t, full, "clone", "--depth=1", "file://"+full, shallow)

	for clone, parents := range map[string]int{full: 1, shallow: 0} {
		s := New(t.TempDir())
		view, err := s.Import(clone)
		require.NoError(t, err)
		assert.Equal(t, "refs/heads/trunk", view.Head)
		require.Len(t, view.Refs, 2)
		for _, ref := range view.Refs {
			assert.Equal(t, head, s.Peel(ref.ID))
		}
		commit, err := s.Commit(head)
		require.NoError(t, err)
		assert.Len(t, commit.Parents, parents)
		expanded, _ := s.Expand(head[:7])
		assert.Equal(t, head, expanded)
	}

	inner := filepath.Join(full, "plain")
	require.NoError(t, os.Mkdir(inner, 0o700))
	_, err := New(t.TempDir()).Import(inner)
	assert.ErrorContains(t, err, "not a git repository")
}

func TestPackedObjectsReadAsGitReadsThem(t *testing.T) {
	source := New(t.TempDir())
	var parents []string
	text := strings.Repeat("a line that every version shares\n", 100)
	for i := range 30 {
		text += fmt.Sprintln("line", i)
		parents = []string{commitFiles(t, source, int64(i), parents, "f", text, "empty", "")}
	}
	for _, deltas := range []string{"--delta-base-offset", "--no-delta-base-offset"} {
		packed, err := source.output(strings.NewReader(parents[0]+"\n"), "pack-objects", "--revs", "--stdout", "--no-reuse-delta", deltas)
		require.NoError(t, err)
		s := New(t.TempDir())
		defer s.Close()
		ids, err := s.Unpack(&Push{Commands: []*Command{{New: parents[0]}}}, strings.NewReader(packed))
		require.NoError(t, err)
		require.Len(t, ids, 91)
		assert.Contains(t, ask(t, s, "verify-pack", "--stat-only", s.disk.packs[0].path), "chain length")
		for _, id := range ids {
			kind, size, err := s.Stat(id)
			require.NoError(t, err)
			data, err := s.read(kind, id)
			require.NoError(t, err)
			assert.Len(t, data, int(size))
			assert.Equal(t, id, source.write(kind, data))
		}
	}
}

func FuzzReadPush(f *testing.F) {
	f.Add(string(appendPacket(nil, ZeroID+" "+EmptyTree+" refs/heads/a\x00report-status side-band-64k push-options")) + "00000000")
	f.Add("0000")
	f.Add("0003")
	f.Fuzz(func(t *testing.T, request string) {
		push, err := ReadPush(strings.NewReader(request))
		if err != nil {
			return
		}
		for _, command := range push.Commands {
			require.True(t, IsID(command.Old) && IsID(command.New))
		}
		push.Report()
	})
}

func FuzzObjects(f *testing.F) {
	f.Add([]byte("tree " + EmptyTree + "\nauthor A <a> 1 +0100\ngpgsig x\n y\n\nmessage"))
	f.Add([]byte("100644 a\x0001234567890123456789"))
	f.Fuzz(func(t *testing.T, data []byte) {
		s := New("")
		_, err := s.Commit(s.write(KindCommit, data))
		require.NoError(t, err)
		entries, _ := s.Tree(s.write(KindTree, data))
		for _, entry := range entries {
			require.True(t, IsID(entry.ID))
		}
	})
}
