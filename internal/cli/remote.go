package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/forgerig/forgerig/harness"
)

const filterHelp = `A FILTER is [SERVICE] [METHOD] [PATH-GLOB] [KEY=VALUE | KEY~REGEXP]..., such as
  github POST '/repos/*/*/issues/*/comments' status=201 body.body~Thanks`

// newRemoteCommands returns the script commands, to be run against the rig in the environment.
func newRemoteCommands() []*cobra.Command {
	var commands []*cobra.Command
	for _, help := range harness.Commands() {
		commands = append(commands, &cobra.Command{
			Use:                   strings.TrimSpace(help.Name + " " + strings.ReplaceAll(help.Usage, " | ", "\n  forgerig "+help.Name+" ")),
			Short:                 help.Summary,
			Long:                  describeRemote(help),
			ValidArgs:             help.FirstWords,
			DisableFlagParsing:    true, // the rig parses them, as it does for a script
			DisableFlagsInUseLine: true,
			RunE:                  runRemote,
		})
	}
	return commands
}

func describeRemote(help harness.CommandHelp) string {
	paragraphs := []string{help.Summary + ", in the rig of `forgerig run` or `forgerig serve`."}
	switch words := strings.Join(help.FirstWords, ", "); help.Name {
	case "allow":
		paragraphs = append(paragraphs, "A CHECK is one of: "+words+".")
	case "fault":
		paragraphs = append(paragraphs, "A KIND is a status, such as 502, or one of: "+words+".")
	}
	if strings.Contains(help.Usage, "FILTER") {
		paragraphs = append(paragraphs, filterHelp)
	}
	return strings.Join(paragraphs, "\n\n")
}

func runRemote(cmd *cobra.Command, args []string) error {
	if slices.Contains(args, "-h") || slices.Contains(args, "--help") {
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
