package docker

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

const mainPackage = "github.com/forgerig/forgerig/cmd/forgerig"

// IsNative reports whether the programs of this machine can run in the engine's containers.
func (e *Engine) IsNative() bool { return runtime.GOOS == "linux" && runtime.GOARCH == e.arch }

// guestBinary returns a build of this program that can run in the engine's containers.
func (e *Engine) guestBinary(ctx context.Context) (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil || e.IsNative() {
		return self, err
	}
	return linuxBuild(ctx, filepath.Dir(self), e.arch)
}

// linuxBuild returns the static build that is shipped in dir, or else makes one.
func linuxBuild(ctx context.Context, dir, arch string) (string, error) {
	name := "forgerig-linux-" + arch
	shipped := filepath.Join(dir, name)
	if _, err := os.Stat(shipped); err == nil {
		return shipped, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	built := filepath.Join(cache, "forgerig", name) // go build leaves it alone while it is up to date
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", built, mainPackage)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch)
	if _, source, _, _ := runtime.Caller(0); filepath.IsAbs(source) {
		cmd.Dir = filepath.Dir(source) // otherwise the current module must require this one
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("containers need a build of forgerig for linux/%s: put one at %s, or install Go and keep the source (go build: %w: %s)",
			arch, shipped, err, strings.TrimSpace(string(out)))
	}
	return built, nil
}
