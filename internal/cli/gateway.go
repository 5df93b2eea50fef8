package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/forgerig/forgerig/internal/gateway"
	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/egress"
	"github.com/forgerig/forgerig/internal/gateway/policy"
)

// minGatewayToken keeps a token that could be guessed from guarding real credentials.
const minGatewayToken = 16

type gatewayFlags struct {
	listenFlags
	envFile      string
	oidc         gateway.OIDC
	hostLoopback bool
}

func newGatewayCommand() *cobra.Command {
	cmd := newGatewayServer("gateway", "Serve the policy gateway, or manage one")
	cmd.AddCommand(newGatewayServer("serve", "Serve the gateway until interrupted"), newPolicyCommand())
	cmd.AddCommand(newControlCommands()...)
	return cmd
}

func newGatewayServer(use, short string) *cobra.Command {
	var f gatewayFlags
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: f.serve}
	flags := cmd.Flags()
	f.register(cmd, "127.0.0.1:0")
	flags.StringVar(&f.envFile, "env-file", "", "write the gateway's URL and admin token to this `file` as export lines, once ready")
	flags.StringVar(&f.oidc.Issuer, "oidc-issuer", "", "also accept tokens from the issuer at this `URL`")
	flags.StringVar(&f.oidc.Audience, "oidc-audience", gateway.DefaultAudience, "the `audience` that tokens must have")
	flags.StringVar(&f.oidc.RolesClaim, "oidc-roles-claim", gateway.DefaultRolesClaim, "the `claim` that lists a token's roles")
	flags.StringVar(&f.oidc.AdminRole, "oidc-admin-role", gateway.DefaultAdminRole, "the `role` of platform admins")
	flags.StringArrayVar(&f.oidc.AdminSubjects, "oidc-admin", nil, "a `subject` that is a platform admin whatever its roles")
	flags.BoolVar(&f.hostLoopback, "host-loopback", false, "with OIDC, still let policies name "+policy.LoopbackHost)
	return cmd
}

func (f *gatewayFlags) serve(cmd *cobra.Command, _ []string) (err error) {
	config, err := f.config(cmd)
	if err != nil {
		return err
	}
	g, err := gateway.New(config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.Close()) }()
	l, url, err := f.open()
	if err != nil {
		return err
	}
	g.ServeControl(l)
	if f.envFile != "" {
		remove, err := writeEnvFile(f.envFile, []string{control.EnvURL + "=" + url, control.EnvToken + "=" + config.Token})
		if err != nil {
			return err
		}
		defer remove()
	}
	cmd.PrintErrf("forgerig: the gateway is ready at %s\n", url)
	<-cmd.Context().Done()
	return nil
}

func (f *gatewayFlags) config(cmd *cobra.Command) (gateway.Config, error) {
	config := gateway.Config{Token: os.Getenv(control.EnvToken), Sink: gateway.Log{Logger: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))}}
	if f.oidc.Issuer != "" {
		config.OIDC = &f.oidc
	}
	for _, name := range []string{"oidc-audience", "oidc-roles-claim", "oidc-admin-role", "oidc-admin"} {
		if config.OIDC == nil && cmd.Flags().Changed(name) {
			return config, fmt.Errorf("--%s needs --oidc-issuer", name)
		}
	}
	// Members write their own policies, so a shared gateway's loopback would be open to all of them.
	if config.OIDC == nil || f.hostLoopback {
		config.DialLoopback = egress.DialLocal
	}
	switch {
	case config.Token != "" && len(config.Token) < minGatewayToken:
		return config, fmt.Errorf("%s must have at least %d characters", control.EnvToken, minGatewayToken)
	case config.Token == "" && f.envFile != "":
		config.Token = "frg_" + rand.Text()
	case config.Token == "" && config.OIDC == nil:
		return config, fmt.Errorf("nobody could sign in: pass --env-file to be given a token, set %s, or pass --oidc-issuer", control.EnvToken)
	}
	return config, nil
}
