package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/forgerig/forgerig/harness/backend"
	"github.com/forgerig/forgerig/internal/proctree"
)

// runJob is a command to run inside a rig.
type runJob struct {
	Rig  rigFlags `json:"rig"`
	Args []string `json:"args"`
	// Env holds variables that the user asked to pass, although they may be credentials.
	Env []string `json:"env"`
	// Foreground gives the command the terminal, as a job of its own.
	Foreground bool `json:"foreground"`
}

type runResult struct {
	Status int `json:"status"`
	// Checks is the message of the closing checks that failed, or of a mistake that the command ignored.
	Checks string `json:"checks"`
	// Hints may explain why the command failed.
	Hints []string `json:"hints"`
}

var runTask = backend.Task[runJob, runResult]{Name: "run", Do: runInRig}

func newRunCommand() *cobra.Command {
	var job runJob
	var backendName string
	cmd := &cobra.Command{
		Use:     "run [flags] -- COMMAND [ARG...]",
		Short:   "Run any command inside one rig",
		Example: "  forgerig run --world world.yaml -- pytest\n  forgerig run -- sh -c './bot && forgerig ledger show'",
		RunE: func(cmd *cobra.Command, args []string) error {
			job.Args = args
			return job.launch(cmd, backendName)
		},
	}
	cmd.Flags().SetInterspersed(false)
	job.Rig.register(cmd)
	addBackendFlags(cmd, &backendName)
	cmd.Flags().StringArrayVar(&job.Env, "env", nil, "pass a variable (`NAME` or NAME=VALUE) that is held back for looking like a credential")
	return cmd
}

func (j runJob) launch(cmd *cobra.Command, backendName string) (err error) {
	if len(j.Args) == 0 {
		return errors.New("name the command to run: forgerig run -- COMMAND")
	} else if filepath.Ext(j.Args[0]) == ".txtar" {
		return fmt.Errorf("%s is a scenario: run it with `forgerig test %[1]s`", j.Args[0])
	}
	world, err := j.Rig.load()
	if err != nil {
		return err
	}
	b, notice, err := backend.Open(cmd.Context(), backendName, extraBackends()...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.Close()) }()
	if notice != "" {
		cmd.PrintErrln(notice)
	}
	// A shell ends by handing the terminal to the job that it started in, and cannot name one outside a seal.
	// Any other command stays in our job, so that Ctrl-Z and pipelines work.
	j.Foreground = b.Name() == backend.Sealed{}.Name() && isInteractiveShell(j.Args) && proctree.InForeground()
	result, err := runTask.Run(cmd.Context(), backend.Launch{Backend: b, World: world, Attached: true}, j)
	if j.Foreground {
		proctree.TakeTerminal()
	}
	if err != nil {
		return err
	}
	for _, hint := range result.Hints {
		cmd.PrintErrln("forgerig:", hint)
	}
	if result.Checks != "" {
		cmd.PrintErrln("forgerig:", result.Checks)
		if result.Status == 0 {
			result.Status = statusFailed
		}
	}
	return exitWith(result.Status)
}

func isInteractiveShell(args []string) bool {
	isOperand := func(arg string) bool { return !strings.HasPrefix(arg, "-") }
	return slices.Contains([]string{"sh", "ash", "dash", "bash", "ksh", "zsh", "fish"}, filepath.Base(args[0])) &&
		!slices.ContainsFunc(args[1:], isOperand)
}
