package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/forgerig/forgerig/harness"
)

// newRemoteCommands returns the script commands, to be run against the rig in the environment.
func newRemoteCommands() []*cobra.Command {
	var commands []*cobra.Command
	for _, help := range harness.Commands() {
		commands = append(commands, &cobra.Command{
			Use:                   strings.TrimSpace(help.Name + " " + help.Usage),
			Short:                 help.Summary,
			DisableFlagParsing:    true, // the rig parses them, as it does for a script
			DisableFlagsInUseLine: true,
			RunE:                  runRemote,
		})
	}
	return commands
}

func runRemote(cmd *cobra.Command, args []string) error {
	if len(args) == 1 && (args[0] == "-h" || args[0] == "--help") {
		return cmd.Help()
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	err = harness.RunRemote(cmd.Context(), harness.Command{Args: append([]string{cmd.Name()}, args...), Dir: dir}, cmd.OutOrStdout())
	if harness.IsFailure(err) {
		return failed(err)
	}
	return err
}
