package cli

import (
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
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
	listen, envFile, certFile, keyFile string
	oidc                               gateway.OIDC
	hostLoopback                       bool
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
	flags.StringVar(&f.listen, "listen", "127.0.0.1:0", "the `address` to serve on; any but loopback needs TLS")
	flags.StringVar(&f.envFile, "env-file", "", "write the gateway's URL and admin token to this `file` as export lines, once ready")
	flags.StringVar(&f.certFile, "tls-cert", "", "the PEM `file` of the server's certificate")
	flags.StringVar(&f.keyFile, "tls-key", "", "the PEM `file` of its key")
	flags.StringVar(&f.oidc.Issuer, "oidc-issuer", "", "also accept tokens from the issuer at this `URL`")
	flags.StringVar(&f.oidc.Audience, "oidc-audience", gateway.DefaultAudience, "the `audience` that tokens must have")
	flags.StringVar(&f.oidc.RolesClaim, "oidc-roles-claim", gateway.DefaultRolesClaim, "the `claim` that lists a token's roles")
	flags.StringVar(&f.oidc.AdminRole, "oidc-admin-role", gateway.DefaultAdminRole, "the `role` of platform admins")
	flags.StringArrayVar(&f.oidc.AdminSubjects, "oidc-admin", nil, "a `subject` that is a platform admin whatever its roles")
	flags.BoolVar(&f.hostLoopback, "host-loopback", false, "with OIDC, still let policies name "+policy.LoopbackHost)
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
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

func (f *gatewayFlags) open() (net.Listener, string, error) {
	if f.certFile == "" {
		if control.CheckURL("http://"+f.listen) != nil {
			return nil, "", fmt.Errorf("--listen %s is not a loopback address and port, so it needs --tls-cert and --tls-key", f.listen)
		}
		l, err := net.Listen("tcp", f.listen)
		if err != nil {
			return nil, "", err
		}
		return l, "http://" + l.Addr().String(), nil
	}
	pair, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
	if err != nil {
		return nil, "", fmt.Errorf("read %s and %s: %w", f.certFile, f.keyFile, err)
	}
	l, err := tls.Listen("tcp", f.listen, &tls.Config{Certificates: []tls.Certificate{pair}})
	if err != nil {
		return nil, "", err
	}
	return l, "https://" + l.Addr().String(), nil
}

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

// commandGroup returns a command that only holds others. Without RunE, cobra would take a misspelt one for success.
func commandGroup(use, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		return errors.Join(cmd.Help(), exitWith(statusBadInput))
	}}
	group.AddCommand(commands...)
	return group
}
