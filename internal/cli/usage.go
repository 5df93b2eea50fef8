package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

// commandGroup returns a command that only holds others.
func commandGroup(use, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: needSubcommand}
	group.AddCommand(commands...)
	return group
}

// needSubcommand is the RunE of a group. Without one, cobra would take a misspelt subcommand for success.
func needSubcommand(cmd *cobra.Command, _ []string) error {
	return errors.Join(cmd.Help(), exitWith(statusBadInput))
}

// knownCommand is the Args of help, which cobra would let succeed on any word.
func knownCommand(help *cobra.Command, args []string) error {
	_, _, err := help.Root().Find(args)
	return err
}

// onlyFlags is cobra.NoArgs for a command with no subcommands, where "unknown command" would mislead.
func onlyFlags(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return pointToHelp(cmd, fmt.Errorf("%s takes only flags, not %q", cmd.Name(), args[0]))
	}
	return nil
}

func pointToHelp(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}
