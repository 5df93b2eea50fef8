package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/forgerig/forgerig/internal/launch"
	"github.com/forgerig/forgerig/internal/smoke"
)

func newSmokeCommand() *cobra.Command {
	var (
		options launch.Options
		envFile string
	)
	vertex := smokeCommand("vertex", "Run Gemini 2.5 Pro on Vertex, in a temporary workspace",
		func() (*smoke.Test, error) { return smoke.Vertex(options, os.Getenv) })
	vertex.Long = vertex.Short + ".\n\nIt needs GOOGLE_VERTEX_AI_TOKEN and VERTEX_AI_PROJECT_ID. VERTEX_AI_REGION is global if unset."
	vertex.Flags().StringVar(&options.Gateway, "gateway", "", "a gateway's `URL`, if not FORGERIG_GATEWAY_URL or one in this process")

	haiku := smokeCommand("haiku", "Run Claude Haiku on a managed gateway, as an ordinary member",
		func() (*smoke.Test, error) { return smoke.Haiku(envFile, options, os.Getenv) })
	haiku.Flags().StringVar(&envFile, "env-file", "", "the `file` with the gateway's address and the OIDC settings [$"+smoke.EnvFileVariable+"]")
	haiku.Flags().StringVar(&options.Workspace, "workspace", "", "the workspace's `name`, if not "+smoke.HaikuWorkspace)

	command := &cobra.Command{
		Use: "smoke", Short: "Check that an agent reaches a model through the gateway", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return fmt.Errorf("name the smoke run: %s or %s", vertex.Use, haiku.Use)
		},
	}
	addLaunchFlags(command.PersistentFlags(), &options, smoke.DefaultTimeout)
	command.AddCommand(vertex, haiku)
	return command
}

func smokeCommand(use, short string, plan func() (*smoke.Test, error)) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: onlyFlags,
		RunE: func(command *cobra.Command, _ []string) error {
			test, err := plan()
			if err == nil {
				err = failed(test.Run(command.Context(), command.OutOrStdout()))
			}
			result := "PASS"
			if err != nil {
				result = "FAIL"
			}
			fmt.Fprintln(command.OutOrStdout(), "RESULT:", result)
			return err
		},
	}
}

func addLaunchFlags(set *pflag.FlagSet, options *launch.Options, timeout time.Duration) {
	set.StringVar(&options.Agent, "agent", launch.Bundled, "the `agent`: bundled or opencode")
	set.StringVar(&options.Sandbox, "sandbox", "", "the `kind` of sandbox, if not FORGERIG_SANDBOX: process, namespace or container")
	set.StringVar(&options.Image, "image", "", "a container `image` that holds the agent")
	set.DurationVar(&options.Timeout, "timeout", timeout, "the agent's time limit")
}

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
