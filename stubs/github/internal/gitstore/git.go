package gitstore

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// command prepares the installed git, with none of the user's settings.
func command(ctx context.Context, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "TZ=UTC",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ATTR_NOSYSTEM=1", "GIT_NO_REPLACE_OBJECTS=1",
	}, env...)
	return cmd
}

// git prepares a command in the store's repository, where it sees every object written so far.
func (s *Store) git(ctx context.Context, args ...string) (*exec.Cmd, error) {
	dir, err := s.flush()
	if err != nil {
		return nil, err
	}
	cmd := command(ctx, []string{"GIT_DIR=" + dir}, append([]string{"--bare", "-c", "core.fsync=none"}, args...)...)
	cmd.Dir = dir
	return cmd, nil
}

// output runs git in the store's repository, and returns what it printed, even if it failed.
func (s *Store) output(stdin io.Reader, args ...string) (string, error) {
	cmd, err := s.git(context.Background(), args...)
	if err != nil {
		return "", err
	}
	cmd.Stdin = stdin
	return outputOf(cmd)
}

func outputOf(cmd *exec.Cmd) (string, error) {
	var out strings.Builder
	err := run(cmd, &out)
	return out.String(), err
}

// gitError is a failure of the installed git.
type gitError struct {
	args   []string
	stderr string
	err    error
}

func (e *gitError) Error() string {
	return fmt.Sprintf("%s: %v: %s", strings.Join(e.args, " "), e.err, e.stderr)
}

func (e *gitError) Unwrap() error { return e.err }

func run(cmd *exec.Cmd, stdout io.Writer) error {
	var stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	if err := cmd.Run(); err != nil {
		return &gitError{cmd.Args, strings.TrimSpace(stderr.String()), err}
	}
	return nil
}
