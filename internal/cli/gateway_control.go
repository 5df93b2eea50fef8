package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/credential"
	"github.com/forgerig/forgerig/internal/gateway/provider"
	"github.com/forgerig/forgerig/internal/textfile"
)

// controlCall is one command's use of a gateway.
type controlCall struct {
	*control.Client
	workspace string
	// name is the command's argument, if it takes one.
	name string
}

// controlAction returns what to print as JSON, or nil.
type controlAction func(ctx context.Context, c controlCall) (any, error)

// usageError is a mistake in the command line that shows only once the action runs.
type usageError struct{ error }

func registerTarget(flags *pflag.FlagSet, gateway, workspace *string) {
	flags.StringVar(gateway, "gateway", "", "the gateway's `URL` (default: $"+control.EnvGateway+", or $"+control.EnvURL+")")
	flags.StringVar(workspace, "workspace", "", "the workspace's `name` (default: $"+control.EnvWorkspace+", or default)")
}

// controlCommand takes one argument if use has a second word.
func controlCommand(use, short string, action controlAction) *cobra.Command {
	var target control.Target
	var workspace string
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(strings.Count(use, " "))}
	registerTarget(cmd.Flags(), &target.URL, &workspace)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && args[0] == "" { // an unset variable, which must not come to mean the default
			return fmt.Errorf("the argument of %q is empty", cmd.CommandPath())
		}
		target, err := target.Resolve(os.Getenv)
		if err != nil {
			return err
		}
		client, err := control.New(target, nil)
		if err != nil {
			return err
		}
		defer client.Close()
		answer, err := action(cmd.Context(), controlCall{client, cmp.Or(workspace, os.Getenv(control.EnvWorkspace)), strings.Join(args, "")})
		if _, mistaken := errors.AsType[usageError](err); mistaken || control.StatusOf(err) == http.StatusBadRequest {
			return err
		} else if err != nil || answer == nil {
			return failed(err)
		}
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		return encoder.Encode(answer)
	}
	return cmd
}

func newControlCommands() []*cobra.Command {
	type ctx = context.Context
	return []*cobra.Command{
		controlCommand("whoami", "Show who the gateway takes you for", func(ctx ctx, c controlCall) (any, error) { return c.Info(ctx) }),
		commandGroup("workspace", "Manage workspaces",
			controlCommand("create NAME", "Create a workspace", func(ctx ctx, c controlCall) (any, error) { return nil, c.CreateWorkspace(ctx, c.name) }),
			controlCommand("list", "List your workspaces", func(ctx ctx, c controlCall) (any, error) { return c.Workspaces(ctx) }),
			controlCommand("delete NAME", "Delete an empty workspace", func(ctx ctx, c controlCall) (any, error) { return nil, c.DeleteWorkspace(ctx, c.name) })),
		commandGroup("member", "Manage a workspace's members", newMemberAdd(),
			controlCommand("list", "List the members", func(ctx ctx, c controlCall) (any, error) { return c.Members(ctx, c.workspace) }),
			controlCommand("remove SUBJECT", "Remove a member, and end its sandboxes", func(ctx ctx, c controlCall) (any, error) { return nil, c.RemoveMember(ctx, c.workspace, c.name) })),
		commandGroup("provider", "Manage a workspace's credentials", newProviderCreate(), newProviderRotate(),
			controlCommand("list", "List the providers", func(ctx ctx, c controlCall) (any, error) { return c.Providers(ctx, c.workspace) }),
			controlCommand("get NAME", "Show a provider, without its credential", func(ctx ctx, c controlCall) (any, error) { return c.Provider(ctx, c.workspace, c.name) }),
			controlCommand("delete NAME", "Delete a provider, and a route to it", func(ctx ctx, c controlCall) (any, error) { return nil, c.DeleteProvider(ctx, c.workspace, c.name) })),
		commandGroup("inference", "Manage where inference.local leads", newInferenceSet(),
			controlCommand("get", "Show the route", func(ctx ctx, c controlCall) (any, error) { return c.Route(ctx, c.workspace) }),
			controlCommand("delete", "Delete the route", func(ctx ctx, c controlCall) (any, error) { return nil, c.DeleteRoute(ctx, c.workspace) })),
		commandGroup("sandbox", "See and end a workspace's sandboxes",
			controlCommand("list", "List the sandboxes", func(ctx ctx, c controlCall) (any, error) { return c.Sandboxes(ctx, c.workspace) }),
			controlCommand("delete NAME", "Cut a sandbox off from the gateway", func(ctx ctx, c controlCall) (any, error) { return nil, c.DeleteSandbox(ctx, c.workspace, c.name) })),
	}
}

func newMemberAdd() *cobra.Command {
	var role string
	cmd := controlCommand("add SUBJECT", "Add a member, or change its role", func(ctx context.Context, c controlCall) (any, error) {
		return nil, c.SetMember(ctx, c.workspace, control.Member{Subject: c.name, Role: role})
	})
	cmd.Flags().StringVar(&role, "role", control.RoleUser, "user or admin")
	return cmd
}

// credentialFlags names where a credential is. No flag takes the value, which other users could see.
type credentialFlags struct{ variable, file string }

func (f *credentialFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.variable, "credential-env", "", "the `variable` that holds the credential (default: the type's own, such as GITHUB_TOKEN)")
	cmd.Flags().StringVar(&f.file, "credential-file", "", "the `file` that holds the credential")
	cmd.MarkFlagsMutuallyExclusive("credential-env", "credential-file")
}

func (f *credentialFlags) read(defaults []string) (string, error) {
	if f.file != "" {
		data, err := textfile.Read(f.file, 2*credential.MaxBytes)
		if err != nil {
			return "", usageError{err}
		}
		return string(data), nil
	}
	if f.variable != "" {
		if value := os.Getenv(f.variable); value != "" {
			return value, nil
		}
		// The name is not repeated: it may be the credential itself, passed by mistake.
		return "", usageError{errors.New("--credential-env takes the name of a variable that is set")}
	}
	for _, name := range defaults {
		if value := os.Getenv(name); value != "" {
			return value, nil
		}
	}
	return "", usageError{fmt.Errorf("no credential; give it with %s", strings.Join(append([]string{"--credential-env", "--credential-file"}, defaults...), " or "))}
}

func newProviderCreate() *cobra.Command {
	var settings control.Provider
	var source credentialFlags
	cmd := controlCommand("create NAME", "Register a credential", func(ctx context.Context, c controlCall) (_ any, err error) {
		settings.Name = c.name
		if settings.Type == control.Generic && settings.Env == nil && source.variable != "" {
			settings.Env = []string{source.variable}
		}
		checked, err := provider.New(settings)
		if err != nil {
			return nil, usageError{err}
		}
		if settings.Credential, err = source.read(checked.Env); err != nil {
			return nil, err
		}
		return nil, c.CreateProvider(ctx, c.workspace, settings)
	})
	source.register(cmd)
	cmd.Flags().StringVar(&settings.Type, "type", "", "one of "+strings.Join(provider.Types(), ", "))
	cmd.Flags().StringArrayVar(&settings.Env, "env", nil, "a `variable` that holds the placeholder in sandboxes")
	cmd.Flags().StringToStringVar(&settings.Config, "config", nil, "a setting, as `KEY=VALUE`")
	cmd.Flags().StringArrayVar(&settings.Endpoints, "endpoint", nil, "where the credential may go, as `HOST[:PORT][/PATH]`")
	_ = cmd.MarkFlagRequired("type") // it is defined above
	return cmd
}

func newProviderRotate() *cobra.Command {
	var source credentialFlags
	cmd := controlCommand("rotate NAME", "Replace a provider's credential, for running sandboxes too", func(ctx context.Context, c controlCall) (any, error) {
		current, err := c.Provider(ctx, c.workspace, c.name)
		if err != nil {
			return nil, err
		}
		// Only the type's own variables: a gateway must not get to choose which of ours it is sent.
		value, err := source.read(provider.DefaultEnv(current.Type))
		if err != nil {
			return nil, err
		}
		return nil, c.RotateCredential(ctx, c.workspace, c.name, value)
	})
	source.register(cmd)
	return cmd
}

func newInferenceSet() *cobra.Command {
	var route control.Route
	var timeout time.Duration
	cmd := controlCommand("set", "Try a model, and point inference.local at it", func(ctx context.Context, c controlCall) (any, error) {
		if timeout%time.Second != 0 {
			return nil, usageError{errors.New("--timeout must be whole seconds")}
		}
		route.TimeoutSeconds = int(timeout.Seconds())
		return nil, c.SetRoute(ctx, c.workspace, route)
	})
	cmd.Flags().StringVar(&route.Provider, "provider", "", "the provider's `name`")
	cmd.Flags().StringVar(&route.Model, "model", "", "the model's `name`")
	cmd.Flags().DurationVar(&timeout, "timeout", control.DefaultTimeoutSeconds*time.Second, "how long a response may take to start")
	cmd.Flags().BoolVar(&route.NoVerify, "no-verify", false, "do not try the model first")
	_, _ = cmd.MarkFlagRequired("provider"), cmd.MarkFlagRequired("model") // they are defined above
	return cmd
}
