// Package cli is the command line: flags in, exit status out, and no logic of its own.
package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// Main runs the command in os.Args, and exits.
func Main() {
	paceCollector()
	serveAsChild()
	execute()
}

func execute() {
	ctx, stop := withSignals(context.Background())
	err := newRoot().ExecuteContext(ctx)
	status := exitStatus(ctx, err)
	stop()
	if err != nil && err.Error() != "" {
		fmt.Fprintln(os.Stderr, "forgerig:", err)
	}
	os.Exit(status)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "forgerig",
		Short:         "Test GitHub bots and AI review agents end to end, with no credentials and no network",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	addGroup(root, "Testing", newTestCommand(), newRunCommand(), newServeCommand(), newInitCommand())
	addGroup(root, "Inside a rig", newRemoteCommands()...)
	addGroup(root, "Review pipeline", newReviewCommand(), newAgentCommand(), newForgeServerCommand(), newSmokeCommand(), newVertexTokenCommand())
	addGroup(root, "Gateway", newGatewayCommand(), newWorkflowCommand())
	addGroup(root, "Evidence", newCompareReports(), newWriteCIEvidence(), newMergeReports())
	root.SetFlagErrorFunc(pointToHelp)
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.RunE = needSubcommand
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = knownCommand
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}
