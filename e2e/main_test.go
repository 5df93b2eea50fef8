// Package e2e tests the built binary and runs the scenarios under testdata.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/forgerig/forgerig/harness/container"
	"github.com/forgerig/forgerig/harness/script"
	// Imported so that the test cache notices a change in the binary that is built below.
	_ "github.com/forgerig/forgerig/internal/cli"
)

func TestMain(m *testing.M) {
	script.Main(withBinary{m}, script.Backend(container.New()))
}

// withBinary runs the tests with a fresh build of forgerig first on PATH.
type withBinary struct{ *testing.M }

func (m withBinary) Run() int {
	dir, err := os.MkdirTemp("", "forgerig-e2e-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = build(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "build forgerig:", err)
		return 1
	}
	return m.M.Run()
}

func build(dir string) error {
	if err := compile(dir); err != nil {
		return err
	}
	return os.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func compile(dir string, flags ...string) error {
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir+string(filepath.Separator))
	cmd.Args = append(append(cmd.Args, flags...), "../cmd/forgerig")
	// The docker backend makes its images from a static binary.
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	cmd.Stderr = os.Stderr
	return cmd.Run()
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	script.Run(t, "../testdata")
}
