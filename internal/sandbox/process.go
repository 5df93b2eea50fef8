package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/tempdir"
)

// processRunner runs the command as a child, in a temporary folder that stands for Root.
type processRunner struct{}

func (processRunner) Kind() string { return Process }

func (processRunner) Run(ctx context.Context, spec Spec) (err error) {
	dir, err := tempdir.New()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tempdir.Remove(dir)) }()
	root, home, tmp, ca := filepath.Join(dir, "sandbox"), filepath.Join(dir, "home"), filepath.Join(dir, "tmp"), filepath.Join(dir, "ca.pem")
	if err := errors.Join(os.Mkdir(root, 0o700), os.Mkdir(home, 0o700), os.Mkdir(tmp, 0o700), os.WriteFile(ca, spec.Proxy.CA, 0o600)); err != nil {
		return err
	}
	if err := Stage(root, spec.Payloads); err != nil {
		return err
	}
	files, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer files.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	spec.Proxy.Dial = IdentifyCallers(spec.Proxy.Dial, spec.Proxy.Programs, os.Getpid)
	stopRelay := spec.Proxy.Relay(listener)

	spec.Argv = relocate(spec.Argv, root)
	spec.Env = slices.Concat(
		[]string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + tmp, EnvRoot + "=" + root},
		windowsEnv(home, tmp), NoCallsHome, relocate(spec.Env, root), spec.Proxy.Environ(listener.Addr().String(), ca))
	err = runChild(ctx, spec, root)
	return errors.Join(err, stopRelay(), Collect(files.FS(), spec.Outputs))
}

func windowsEnv(home, tmp string) []string {
	if runtime.GOOS != "windows" {
		return nil
	}
	return []string{"USERPROFILE=" + home, "TEMP=" + tmp, "TMP=" + tmp, "PATHEXT=" + os.Getenv("PATHEXT")}
}

func runChild(ctx context.Context, spec Spec, dir string) error {
	program, err := LookPath(spec.Argv[0], spec.Env)
	if err != nil {
		return err
	}
	cmd := &exec.Cmd{Path: program, Args: spec.Argv, Env: spec.Env, Dir: dir}
	return Supervise(ctx, cmd, spec)
}

// rootMention matches Root where it starts a path.
var rootMention = regexp.MustCompile(`(^|[\s=:'"<>(])` + Root + `($|[/\s:;'")])`)

// relocate points paths below Root at the folder that stands for it.
func relocate(texts []string, dir string) []string {
	moved := make([]string, len(texts))
	for i, text := range texts {
		moved[i] = rootMention.ReplaceAllString(text, "${1}"+strings.ReplaceAll(filepath.ToSlash(dir), "$", "$$")+"${2}")
	}
	return moved
}

// LookPath finds a program on the host, by the last PATH in env or else the caller's own.
// A name with a folder in it is returned as it is.
func LookPath(name string, env []string) (string, error) {
	if filepath.Base(name) != name {
		return name, nil
	}
	search := os.Getenv("PATH")
	for _, variable := range env {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			search = value
		}
	}
	for _, dir := range filepath.SplitList(search) {
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(program) {
			return program, nil
		}
	}
	return "", fmt.Errorf("run %q: %w", name, exec.ErrNotFound)
}
