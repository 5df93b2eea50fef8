package workflow

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/forgerig/forgerig/internal/sandbox"
)

func (s *Source) destination() string {
	return cmp.Or(s.Destination, sandbox.Root+"/"+strings.TrimSuffix(path.Base(filepath.ToSlash(s.Repo)), ".git"))
}

// checkOut fetches the ref into dir with the host's git and credentials, and returns its commit.
// It leaves the files alone: git's own folders could carry a credential into the sandbox.
func (s *Source) checkOut(ctx context.Context, dir string) (commit string, err error) {
	steps := [][]string{
		{"init", "--quiet"},
		{"remote", "add", "--", "origin", s.Repo},
		{"fetch", "--quiet", "--depth=1", "--", "origin", cmp.Or(s.Ref, "HEAD")},
		{"checkout", "--quiet", "--detach", "FETCH_HEAD"},
	}
	if s.Submodules {
		steps = append(steps, []string{"submodule", "update", "--quiet", "--init", "--recursive", "--depth=1"})
	}
	for _, args := range append(steps, []string{"rev-parse", "HEAD"}) {
		var diagnostics bytes.Buffer
		git := exec.CommandContext(ctx, "git", args...)
		git.Dir, git.Stderr, git.Env = dir, &diagnostics, append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_DIR="+filepath.Join(dir, ".git"), "GIT_WORK_TREE="+dir)
		out, err := git.Output()
		if err != nil {
			return "", fmt.Errorf("check out the source: git %s: %w: %s", args[0], err, bytes.TrimSpace(diagnostics.Bytes()))
		}
		commit = string(bytes.TrimSpace(out))
	}
	return commit, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != ".git" {
			return err
		}
		if err := os.RemoveAll(name); err != nil || !entry.IsDir() {
			return err
		}
		return fs.SkipDir
	})
}
