package container

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/docker"
	"github.com/forgerig/forgerig/internal/sandbox"
)

// The variables that shape a container's image.
const (
	// EnvImage names the image of a sandbox whose spec names none.
	EnvImage = "FORGERIG_SANDBOX_IMAGE"
	// EnvPrograms lists further programs of the host to pack, separated by commas.
	EnvPrograms = "FORGERIG_SANDBOX_PROGRAMS"
)

// kit is packed, as far as the host has it, for every command but forgerig's own: a shell script or
// an agent takes these for granted.
var kit = strings.Fields(`sh bash env cat chmod cp cut date dirname basename echo false find grep head id ln ls mkdir mktemp mv
	printenv printf pwd rm sed seq sleep sort tail tee test touch tr true uname wc xargs awk base64 diff curl git gh jq rg`)

// prepare returns the image for a spec, and the command as it is run there.
func (r runner) prepare(ctx context.Context, spec sandbox.Spec) (docker.Image, command, error) {
	contents := docker.Contents{Base: spec.Image}
	cmd := command{Argv: slices.Clone(spec.Argv)}
	isSelf := r.isSelf(spec.Argv[0], contents.Base != "")
	if contents.Base == "" {
		contents = Bare()
		if !isSelf {
			var err error
			if contents.Programs, cmd.Argv[0], err = r.programs(ctx, spec); err != nil {
				return docker.Image{}, cmd, err
			}
			cmd.Env = []string{"GIT_EXEC_PATH=/usr/bin", "GIT_TEMPLATE_DIR="}
		}
	}
	image, err := r.engine.Image(ctx, contents)
	if isSelf {
		cmd.Argv = slices.Concat(image.Self, cmd.Argv[1:])
	}
	return image, cmd, err
}

// Bare returns the contents of an image that holds forgerig alone.
func Bare() docker.Contents {
	files := sandbox.SystemFiles(docker.User, docker.User)
	delete(files, "/etc/hosts") // the engine supplies it
	return docker.Contents{Files: files}
}

// isSelf reports whether a command is this program. By name alone, it is where no other could be meant.
func (r runner) isSelf(name string, ownImage bool) bool {
	if strings.TrimSuffix(filepath.Base(name), ".exe") == "forgerig" && (ownImage || !r.engine.IsNative()) {
		return true
	}
	program, _ := exec.LookPath(name)
	self, _ := os.Executable()
	a, aErr := os.Stat(program)
	b, bErr := os.Stat(self)
	return aErr == nil && bErr == nil && os.SameFile(a, b)
}

// programs returns the host's programs to pack, and the path of the command among them.
func (r runner) programs(ctx context.Context, spec sandbox.Spec) (programs []string, path string, err error) {
	names := strings.FieldsFunc(os.Getenv(EnvPrograms), func(c rune) bool { return c == ',' || c == ' ' })
	path = spec.Argv[0]
	if isPayload := strings.HasPrefix(path, sandbox.Root+"/") || strings.Contains(path, "/") && !filepath.IsAbs(path); !isPayload {
		names, path = append([]string{path}, names...), docker.PackedPath(path)
	}
	for _, name := range names {
		program, err := sandbox.LookPath(name, spec.Env)
		if err != nil {
			return nil, "", err
		}
		programs = append(programs, program)
	}
	if !r.engine.IsNative() {
		return programs, path, nil
	}
	for _, name := range kit {
		if program, err := sandbox.LookPath(name, spec.Env); err == nil {
			programs = append(programs, program)
		}
	}
	if helpers, err := exec.CommandContext(ctx, "git", "--exec-path").Output(); err == nil {
		transports, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(helpers)), "git-remote-http*"))
		programs = append(programs, transports...)
	}
	// In one order and once each, so that every command of the kit gets the same image.
	slices.SortStableFunc(programs, func(a, b string) int { return cmp.Compare(filepath.Base(a), filepath.Base(b)) })
	return slices.CompactFunc(programs, func(a, b string) bool { return filepath.Base(a) == filepath.Base(b) }), path, nil
}
