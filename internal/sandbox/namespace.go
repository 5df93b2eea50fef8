package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/relay"
	"github.com/forgerig/forgerig/internal/seal"
	"github.com/forgerig/forgerig/internal/tempdir"
)

// Home is the command's home folder in a namespace or a container.
const Home = "/home/sandbox"

// systemPaths are the parts of the host that installed programs need. It is a list of what to show,
// since credentials can be anywhere else: /etc, /opt and /usr/src included.
var systemPaths = []string{
	"/bin", "/sbin", "/lib*", "/nix/store",
	"/usr/bin", "/usr/sbin", "/usr/lib*", "/usr/share", "/usr/include", "/usr/local/lib*", "/usr/local/share",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/ld-musl-*", "/etc/localtime", "/etc/os-release", "/etc/protocols",
	"/etc/services", "/etc/mime.types", "/etc/java-*", "/etc/python*", "/etc/ssl/openssl.cnf", "/etc/crypto-policies",
}

// namespaceRunner runs the command in a seal, where it sees the host's programs and none of its data.
type namespaceRunner struct{}

func openNamespace() (Runner, error) {
	if err := seal.Probe(); err != nil {
		return nil, fmt.Errorf("a namespace sandbox cannot run here: %w", err)
	}
	return namespaceRunner{}, nil
}

func (namespaceRunner) Kind() string { return Namespace }

func (namespaceRunner) Run(ctx context.Context, spec Spec) (err error) {
	spec.Env = slices.Concat(
		[]string{"PATH=" + os.Getenv("PATH"), "HOME=" + Home, EnvRoot + "=" + Root},
		NoCallsHome, spec.Env, spec.Proxy.Environ(fmt.Sprintf("127.0.0.1:%d", ProxyPort), seal.TrustBundle))
	program, err := LookPath(spec.Argv[0], spec.Env)
	if err != nil {
		return err
	}
	dir, err := tempdir.New()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tempdir.Remove(dir)) }()
	root, home := filepath.Join(dir, "sandbox"), filepath.Join(dir, "home")
	if err := errors.Join(os.Mkdir(root, 0o700), os.Mkdir(home, 0o700), Stage(root, spec.Payloads)); err != nil {
		return err
	}

	cmd := &exec.Cmd{Path: program, Args: spec.Argv, Env: spec.Env, Dir: Root}
	spec.Proxy.Dial = IdentifyCallers(spec.Proxy.Dial, spec.Proxy.Programs, func() int { return cmd.Process.Pid })
	dial, dialFailure := spec.Proxy.watch()
	config := seal.Config{
		Ports: map[int]relay.Dial{ProxyPort: dial},
		Trust: spec.Proxy.CA,
		Jail: &seal.Jail{
			ReadOnly: visiblePaths(program, os.Getenv("PATH")),
			Writable: map[string]string{Root: root, Home: home},
			Files:    SystemFiles(os.Getuid(), os.Getgid()),
		},
	}
	err = supervise(ctx, cmd, spec, func() error { return seal.Start(cmd, config) })
	return errors.Join(err, dialFailure(), Collect(os.DirFS(root), spec.Outputs))
}

// SystemFiles returns the files, by path, that give a bare system its one user and its one host.
func SystemFiles(uid, gid int) map[string][]byte {
	return map[string][]byte{
		"/etc/passwd": fmt.Appendf(nil, "sandbox:x:%d:%d:sandbox:%s:/bin/sh\n", uid, gid, Home),
		"/etc/group":  fmt.Appendf(nil, "sandbox:x:%d:\n", gid),
		"/etc/hosts":  []byte("127.0.0.1 localhost\n::1 localhost\n"),
	}
}

// visiblePaths returns what the program, and those on the search path, need of the host.
func visiblePaths(program, searchPath string) []string {
	v := visible{}
	for _, pattern := range systemPaths {
		matches, _ := filepath.Glob(pattern) // the patterns are well formed
		for _, path := range matches {
			v[path] = true
		}
	}
	for _, dir := range filepath.SplitList(searchPath) {
		if v.addInstallation(dir) {
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				if entry.Type() == os.ModeSymlink {
					v.addProgram(filepath.Join(dir, entry.Name()))
				}
			}
		}
	}
	if filepath.IsAbs(program) && !strings.HasPrefix(program, Root+"/") {
		v.addProgram(program)
	}
	return slices.Collect(maps.Keys(v))
}

type visible map[string]bool

// addInstallation shows a folder of programs and the libraries beside it, and reports whether that
// is news. A folder with another name may be anything, such as a checkout, and stays hidden.
func (v visible) addInstallation(dir string) bool {
	dir = filepath.Clean(dir)
	if v[dir] || !filepath.IsAbs(dir) || !slices.Contains([]string{"bin", "sbin", ".bin"}, filepath.Base(dir)) {
		return false
	}
	v[dir] = true
	for _, beside := range []string{"lib", "lib64", "libexec", "pyvenv.cfg"} {
		v[filepath.Join(dir, "..", beside)] = true
	}
	return true
}

// addProgram shows a program, and each link on the way to it.
func (v visible) addProgram(path string) {
	if info, err := os.Stat(path); err != nil || info.IsDir() || info.Mode()&0o111 == 0 {
		return
	}
	for {
		v[path] = true
		v.addInstallation(filepath.Dir(path))
		target, err := os.Readlink(path)
		if err != nil {
			return
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		if path = target; v[path] {
			return
		}
	}
}
