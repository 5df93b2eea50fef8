package control

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// The variables that say which gateway to use, and how to sign in to it.
const (
	EnvURL          = "FORGERIG_GATEWAY_URL"
	EnvToken        = "FORGERIG_GATEWAY_TOKEN"
	EnvRigToken     = "FORGERIG_CONTROL_TOKEN"
	EnvGateway      = "OPENSHELL_GATEWAY"
	EnvWorkspace    = "OPENSHELL_WORKSPACE"
	EnvIssuer       = "OPENSHELL_OIDC_ISSUER"
	EnvAudience     = "OPENSHELL_OIDC_AUDIENCE"
	EnvClientID     = "OPENSHELL_OIDC_CLIENT_ID"
	EnvClientSecret = "OPENSHELL_OIDC_CLIENT_SECRET"
)

// localName is what OpenShell calls the gateway on the caller's own machine.
const localName = "openshell"

// ErrNoGateway is returned by Resolve when nothing names a gateway.
var ErrNoGateway = errors.New("no gateway is named; start one with `forgerig gateway --env-file FILE`, and set " + EnvURL + " or pass --gateway")

// Target is a gateway, and one way to sign in to it.
type Target struct {
	// URL is https, or http on loopback.
	URL   string
	Token string
	OIDC  *OIDC
}

// OIDC signs in with the client credentials grant.
type OIDC struct {
	Issuer, ClientID, ClientSecret, Audience string
}

// Resolve fills in what the target leaves empty from the environment. If that has both a token and
// OIDC settings, the token is for the gateway in EnvURL, and OIDC for one that is named otherwise.
func (t Target) Resolve(getenv func(string) string) (Target, error) {
	t.URL = cmp.Or(t.URL, getenv(EnvGateway), localName)
	local := t.URL == localName
	if local {
		if t.URL = getenv(EnvURL); t.URL == "" {
			return t, ErrNoGateway
		}
	}
	if !strings.Contains(t.URL, "://") {
		return t, fmt.Errorf("the gateway %q must be a URL, or %q for the one in %s", t.URL, localName, EnvURL)
	}
	token := getenv(EnvToken)
	if token == "" && t.URL == getenv(EnvURL) { // the rig's token goes to no other gateway
		token = getenv(EnvRigToken)
	}
	switch {
	case t.Token != "":
	case t.OIDC != nil || getenv(EnvClientID) != "" && (!local || token == ""):
		return t.resolveOIDC(getenv)
	case token == "":
		return t, fmt.Errorf("no credential for the gateway at %s; set %s, or %s and the other OIDC variables", t.URL, EnvToken, EnvClientID)
	default:
		t.Token = token
	}
	return t, nil
}

func (t Target) resolveOIDC(getenv func(string) string) (Target, error) {
	oidc := *cmp.Or(t.OIDC, &OIDC{})
	var missing []string
	for _, setting := range []struct {
		value *string
		name  string
	}{{&oidc.Issuer, EnvIssuer}, {&oidc.ClientID, EnvClientID}, {&oidc.ClientSecret, EnvClientSecret}} {
		if *setting.value = cmp.Or(*setting.value, getenv(setting.name)); *setting.value == "" {
			missing = append(missing, setting.name)
		}
	}
	if missing != nil {
		return t, fmt.Errorf("signing in with OIDC needs %s", strings.Join(missing, ", "))
	}
	oidc.Audience = cmp.Or(oidc.Audience, getenv(EnvAudience))
	t.OIDC = &oidc
	return t, nil
}
