package cli

import (
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/forgerig/forgerig/internal/forgeserver"
	"github.com/forgerig/forgerig/internal/forgeserver/config"
)

type forgeServerFlags struct {
	listenFlags
	config string
}

func newForgeServerCommand() *cobra.Command {
	var f forgeServerFlags
	cmd := &cobra.Command{
		Use:   "forge-server",
		Short: "Serve GitHub and Linear tools to agents over MCP, holding the credentials for them",
		Args:  onlyFlags,
		RunE:  f.serve,
	}
	f.register(cmd, "127.0.0.1:8931")
	cmd.Flags().StringVar(&f.config, "config", "forge.yaml", "the configuration `file`, which names the callers and the secrets")
	return cmd
}

func (f *forgeServerFlags) serve(cmd *cobra.Command, _ []string) (err error) {
	loaded, err := config.Load(f.config)
	if err != nil {
		return err
	}
	server, err := forgeserver.New(loaded, version(), slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, failed(server.Close())) }()
	l, url, err := f.open()
	if err != nil {
		return err
	}
	cmd.PrintErrf("forgerig: the forge server is ready at %s%s\n", url, forgeserver.Path)
	return failed(server.Serve(cmd.Context(), l))
}
