package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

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
