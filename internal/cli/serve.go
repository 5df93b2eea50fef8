package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/forgerig/forgerig/harness"
)

type serveFlags struct {
	rigFlags
	envFile string
}

func newServeCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Keep a rig up until interrupted",
		Args:  onlyFlags,
		RunE:  f.serve,
	}
	f.register(cmd)
	cmd.Flags().StringVar(&f.envFile, "env-file", "", "write the rig's variables to this `file` as export lines, once ready (default: standard output)")
	return cmd
}

func (f *serveFlags) serve(cmd *cobra.Command, _ []string) (err error) {
	world, err := f.load()
	if err != nil {
		return err
	}
	rig, err := harness.Start(harness.Config{World: world})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rig.Close()) }()
	env, err := rig.Env()
	if err != nil {
		return err
	}
	if f.envFile == "" {
		fmt.Fprint(cmd.OutOrStdout(), harness.ExportLines(env))
	} else {
		remove, err := writeEnvFile(f.envFile, env)
		if err != nil {
			return err
		}
		defer remove()
	}
	cmd.PrintErrf("forgerig: ready, with GitHub at %s and the model at %s\n", rig.GitHubURL, rig.InferenceURL)

	<-cmd.Context().Done()
	if err := f.saveLedger(rig); err != nil {
		return err
	}
	if err := rig.Check(); err != nil {
		cmd.PrintErrln("forgerig:", err)
		return exitWith(statusFailed)
	}
	return nil
}
