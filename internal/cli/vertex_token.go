package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/forgerig/forgerig/internal/launch"
)

func newVertexTokenCommand() *cobra.Command {
	return &cobra.Command{
		Use: "vertex-token", Short: "Print a short-lived GOOGLE_VERTEX_AI_TOKEN for a service account", Args: onlyFlags,
		Long: `Print a short-lived GOOGLE_VERTEX_AI_TOKEN for a service account.

The key is the JSON in VERTEX_AI_SERVICE_ACCOUNT_KEY, or in the file GOOGLE_APPLICATION_CREDENTIALS.`,
		RunE: func(command *cobra.Command, _ []string) error {
			account, err := launch.ReadServiceAccount(os.Getenv)
			if err != nil {
				return err
			}
			token, err := account.Token(command.Context())
			if err == nil {
				_, err = fmt.Fprintln(command.OutOrStdout(), token)
			}
			return failed(err)
		},
	}
}
