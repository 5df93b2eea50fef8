package smoke

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/forgerig/forgerig/internal/dotenv"
	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/launch"
)

// EnvFileVariable names the file that holds a managed gateway's address and a member's OIDC settings.
const EnvFileVariable = "HYPERSHELL_SA_ENV"

// What an admin of the managed gateway has set up.
const (
	HaikuWorkspace = "default-inference"
	HaikuModel     = "claude-haiku-4-5@20251001"
)

const gatewayVariable = "HYPERSHELL_GATEWAY"

// Haiku runs Claude Haiku in a managed gateway's workspace, as an ordinary member who creates only a sandbox.
func Haiku(file string, options launch.Options, getenv func(string) string) (*Test, error) {
	if file = cmp.Or(file, getenv(EnvFileVariable)); file == "" {
		return nil, errors.New("name the file of OIDC settings with " + EnvFileVariable + " or --env-file")
	}
	settings, err := readSettings(file)
	if err != nil {
		return nil, err
	}
	options.Gateway, options.Model = settings[gatewayVariable], cmp.Or(options.Model, HaikuModel)
	options.Workspace = cmp.Or(options.Workspace, HaikuWorkspace)
	return newTest(HaikuMarker, options, func(name string) string { return cmp.Or(settings[name], getenv(name)) })
}

// readSettings takes all five from the file, so that none of an admin's can slip in from the environment.
func readSettings(file string) (map[string]string, error) {
	all, err := dotenv.Read(file)
	if err != nil {
		return nil, fmt.Errorf("read the OIDC settings: %w", err)
	}
	settings := map[string]string{}
	var missing []string
	for _, name := range []string{gatewayVariable, control.EnvIssuer, control.EnvAudience, control.EnvClientID, control.EnvClientSecret} {
		if settings[name] = all[name]; all[name] == "" {
			missing = append(missing, name)
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("%s does not set %s", file, strings.Join(missing, ", "))
	}
	return settings, nil
}
