package gitstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Import copies the branches and tags of a local clone, which it only reads, and returns them.
// A branch that the clone has only as origin/NAME counts as NAME. Head is empty if it is detached,
// and that commit is then the ref HEAD.
func (s *Store) Import(clone string) (View, error) {
	ask := func(args ...string) ([]string, error) {
		// Without the ceiling, a plain folder would stand for whatever repository lies around it.
		env := []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(clone)}
		out, err := outputOf(command(context.Background(), env, append([]string{"-c", "safe.directory=*", "-C", clone}, args...)...))
		return strings.Split(strings.TrimSpace(out), "\n"), err
	}
	facts, err := ask("rev-parse", "--path-format=absolute", "--git-common-dir", "HEAD", "--symbolic-full-name", "HEAD")
	if err != nil {
		return View{}, err
	}
	listed, err := ask("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes/origin")
	if err != nil {
		return View{}, err
	}
	if len(facts) != 3 || !IsID(facts[1]) {
		return View{}, fmt.Errorf("%s is not a SHA-1 repository with a commit", clone)
	}
	view := View{Head: facts[2], Refs: parseClonedRefs(listed)}
	if view.Head == "HEAD" {
		view = View{Refs: append(view.Refs, Ref{"HEAD", facts[1]})}
	}
	return view, s.copyObjects(facts[0], view.Refs)
}

// parseClonedRefs relies on git listing local branches before origin's.
func parseClonedRefs(lines []string) []Ref {
	var refs []Ref
	seen := map[string]bool{"": true, "refs/heads/HEAD": true}
	for _, line := range lines {
		id, name, _ := strings.Cut(line, " ")
		if branch, remote := strings.CutPrefix(name, "refs/remotes/origin/"); remote {
			name = "refs/heads/" + branch
		}
		if !seen[name] {
			refs, seen[name] = append(refs, Ref{name, id}), true
		}
	}
	return refs
}

// copyObjects packs what the refs reach, reusing the clone's compression and deltas as they are.
func (s *Store) copyObjects(gitDir string, refs []Ref) error {
	dir, err := s.flush()
	if err != nil {
		return err
	}
	shallow, err := os.ReadFile(filepath.Join(gitDir, "shallow"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.disk.mu.Lock()
	s.disk.shallow = slices.Concat(s.disk.shallow, strings.Fields(string(shallow)))
	s.disk.mu.Unlock()

	cmd, err := s.git(context.Background(), "pack-objects", "--quiet", "--revs", "--window=0", "--delta-base-offset", "objects/pack/pack")
	if err := cmp.Or(err, s.disk.writeShallow(dir)); err != nil {
		return err
	}
	var tips strings.Builder
	for _, ref := range refs {
		tips.WriteString(ref.ID + "\n")
	}
	cmd.Stdin = strings.NewReader(tips.String())
	cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_ALTERNATE_OBJECT_DIRECTORIES=%q", filepath.Join(gitDir, "objects")))
	name, err := outputOf(cmd)
	if err == nil {
		_, err = s.disk.adopt(strings.TrimSpace(name))
	}
	return err
}

// writeShallow tells git, in a repository's folder, where the history stops.
func (d *disk) writeShallow(dir string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.shallow) == 0 {
		return nil
	}
	return os.WriteFile(filepath.Join(dir, "shallow"), []byte(strings.Join(d.shallow, "\n")+"\n"), 0o600)
}
