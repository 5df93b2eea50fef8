package cli

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/forgerig/forgerig/internal/sandbox"
	"github.com/forgerig/forgerig/internal/workflow"
)

type applyFlags struct {
	workflow.Options
	image         string
	timeout       time.Duration
	stdin, dryRun bool
}

func newWorkflowCommand() *cobra.Command {
	var f applyFlags
	apply := &cobra.Command{
		Use:   "apply FILE",
		Short: "Run a task document's agent in a sandbox behind the gateway",
		Args:  cobra.ExactArgs(1),
		RunE:  f.apply,
	}
	flags := apply.Flags()
	registerTarget(flags, &f.Gateway, &f.Workspace)
	flags.StringVar(&f.Name, "name", "", "the sandbox's `name` (default: the task's, with a random ending)")
	flags.StringVar(&f.Kind, "sandbox", "", "the `kind` of sandbox: process, namespace or container (default: $"+sandbox.EnvKind+", or namespace)")
	flags.StringVar(&f.image, "image", "", "the container `image`, instead of the task's")
	flags.DurationVar(&f.timeout, "timeout", 0, "the agent's time limit, instead of the task's")
	flags.StringVar(&f.OutputDir, "output-dir", ".", "the `folder` for the outputs")
	flags.StringVar(&f.ResultFile, "result-file", "", "a new `file` for the record of the run (default: execution.json in the output folder)")
	flags.BoolVar(&f.stdin, "stdin", false, "pass standard input on to the agent")
	flags.BoolVar(&f.dryRun, "dry-run", false, "only check the document and its policy")
	apply.MarkFlagsMutuallyExclusive("dry-run", "result-file")
	return commandGroup("workflow", "Run task documents", apply)
}

func (f *applyFlags) apply(cmd *cobra.Command, args []string) error {
	if f.dryRun {
		task, err := workflow.Load(args[0], os.Getenv)
		if err == nil {
			reportChecked(cmd, args[0], task.Sandbox.Policy.Document)
		}
		return err
	}
	if f.ResultFile == "" {
		f.ResultFile = filepath.Join(f.OutputDir, "execution.json")
		workflow.RemoveResult(f.ResultFile)
	}
	f.Stdout, f.Stderr = cmd.OutOrStdout(), cmd.ErrOrStderr()
	if f.stdin {
		f.Stdin = io.MultiReader(cmd.InOrStdin()) // through a pipe, so that the agent never holds the terminal
	}
	result, err := workflow.ApplyFile(cmd.Context(), args[0], f.Options, func(task *workflow.Task) {
		task.Sandbox.Image, task.Agent.Timeout = cmp.Or(f.image, task.Sandbox.Image), cmp.Or(f.timeout, task.Agent.Timeout)
	})
	if exit, ran := errors.AsType[*sandbox.ExitError](err); ran {
		return &exitError{exit.Status, err}
	}
	if result.Phase == workflow.PhaseLoad || result.Phase == workflow.PhasePlan {
		return err
	}
	return failed(err)
}
