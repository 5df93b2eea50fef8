package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/forgerig/forgerig/internal/gateway/policy"
)

func newPolicyCommand() *cobra.Command {
	return commandGroup("policy", "Work with policy files", &cobra.Command{
		Use:   "check FILE",
		Short: "Check a policy file, and name the keys that are not enforced",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			document, err := policy.Load(args[0])
			if err == nil {
				reportChecked(cmd, args[0], document)
			}
			return err
		},
	})
}

func reportChecked(cmd *cobra.Command, file string, document *policy.Document) {
	if document != nil {
		for _, key := range document.Unenforced {
			cmd.PrintErrln("forgerig: warning:", key)
		}
	}
	fmt.Fprintln(cmd.OutOrStdout(), file+": valid")
}
