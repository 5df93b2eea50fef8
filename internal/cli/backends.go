package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/forgerig/forgerig/harness/backend"
	"github.com/forgerig/forgerig/harness/container"
	"github.com/forgerig/forgerig/harness/script"
	sandboxes "github.com/forgerig/forgerig/internal/sandbox/container"
)

// extraBackends are those that package backend cannot import.
func extraBackends() []backend.Backend { return []backend.Backend{container.New()} }

// addBackendFlags adds --backend and --image.
func addBackendFlags(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "backend", os.Getenv("FORGERIG_BACKEND"), "sealed, process or docker (default: sealed where the kernel allows it, else process)")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("backend", cobra.FixedCompletions([]string{"sealed", "process", "docker"}, cobra.ShellCompDirectiveNoFileComp)))
	image := cmd.Flags().String("image", "", "on the docker backend, run sandboxes in this `image` of your own")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *image == "" {
			return nil
		} else if *name != "docker" {
			return errors.New("--image needs --backend docker")
		}
		return os.Setenv(sandboxes.EnvImage, *image)
	}
}

// serveAsChild does not return if this process was started to run a scenario or a command in a rig.
func serveAsChild() {
	extensions := []script.Extension{script.Program("forgerig", execute), script.Task(runTask)}
	for _, b := range extraBackends() {
		extensions = append(extensions, script.Backend(b))
	}
	script.Init(extensions...)
}
