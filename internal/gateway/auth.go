package gateway

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/httpkit"
)

// OpenShell's defaults for OIDC.
const (
	DefaultAudience   = "openshell-cli"
	DefaultRolesClaim = "realm_access.roles"
	DefaultAdminRole  = "openshell-admin"
)

const issuerTimeout = 15 * time.Second

// OIDC says whose tokens a managed gateway accepts. A caller who is no platform admin can use
// only the workspaces that it is a member of.
type OIDC struct {
	Issuer   string
	Audience string // DefaultAudience if empty
	// A platform admin has AdminRole in the list at RolesClaim, or is one of AdminSubjects.
	RolesClaim    string // DefaultRolesClaim if empty
	AdminRole     string // DefaultAdminRole if empty
	AdminSubjects []string
}

// caller is who made a control request.
type caller struct {
	subject       string // empty for the gateway's own token
	platformAdmin bool
}

var errExpired = refuse(http.StatusUnauthorized, "the token has expired")

func (g *Gateway) authenticate(r *http.Request) (caller, error) {
	token := httpkit.Bearer(r)
	switch {
	case token == "":
		return caller{}, refuse(http.StatusUnauthorized, "the gateway needs a bearer token")
	case subtle.ConstantTimeCompare([]byte(token), []byte(g.config.Token)) == 1:
		return caller{platformAdmin: true}, nil
	case g.verifier == nil:
		return caller{}, refuse(http.StatusUnauthorized, "the token is not this gateway's, and it has no OIDC issuer")
	}
	return g.verifier.verify(r.Context(), token)
}

// verifier checks OIDC tokens. It asks the issuer for its keys on first use, and again for an unknown one.
type verifier struct {
	OIDC
	now  func() time.Time
	http *http.Client

	mu     sync.Mutex
	tokens *oidc.IDTokenVerifier
}

func newVerifier(config Config) (*verifier, error) {
	v := &verifier{OIDC: *config.OIDC, now: config.Now, http: &http.Client{Transport: config.Upstream, Timeout: issuerTimeout}}
	v.Audience, v.RolesClaim, v.AdminRole = cmp.Or(v.Audience, DefaultAudience), cmp.Or(v.RolesClaim, DefaultRolesClaim), cmp.Or(v.AdminRole, DefaultAdminRole)
	if err := control.CheckURL(v.Issuer); err != nil {
		return nil, fmt.Errorf("OIDC issuer: %w", err)
	}
	return v, nil
}

func (v *verifier) discover(ctx context.Context) (*oidc.IDTokenVerifier, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.tokens == nil {
		issuer, err := oidc.NewProvider(oidc.ClientContext(ctx, v.http), v.Issuer)
		if err != nil {
			return nil, refuse(http.StatusServiceUnavailable, "the gateway cannot use its OIDC issuer %s: %v", v.Issuer, err)
		}
		v.tokens = issuer.Verifier(&oidc.Config{ClientID: v.Audience, Now: v.now})
	}
	return v.tokens, nil
}

func (v *verifier) verify(ctx context.Context, raw string) (caller, error) {
	tokens, err := v.discover(ctx)
	if err != nil {
		return caller{}, err
	}
	token, err := tokens.Verify(ctx, raw)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return caller{}, errExpired
	} else if err != nil {
		return caller{}, refuse(http.StatusUnauthorized, "the gateway refused the token: %s", strings.TrimPrefix(err.Error(), "oidc: "))
	}
	var claims json.RawMessage
	if err := token.Claims(&claims); err != nil || token.Subject == "" {
		return caller{}, refuse(http.StatusUnauthorized, "the gateway refused the token: it has no subject")
	}
	// A claim's own name may have dots in it, as one that is a URL does.
	roles := append(gjson.GetBytes(claims, v.RolesClaim).Array(), gjson.GetBytes(claims, gjson.Escape(v.RolesClaim)).Array()...)
	hasRole := slices.ContainsFunc(roles, func(role gjson.Result) bool { return role.Str == v.AdminRole })
	return caller{subject: token.Subject, platformAdmin: hasRole || slices.Contains(v.AdminSubjects, token.Subject)}, nil
}
