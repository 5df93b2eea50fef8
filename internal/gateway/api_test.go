package gateway

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/gateway/control"
)

const issuer = "https://issuer.test"

var issuerKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	return key
})

// managedFixture is a gateway that trusts issuer, with the workspace "team", its admin "ann" and its user "uma".
func managedFixture(t *testing.T, adjust ...func(*Config)) *fixture {
	f := newFixture(t, append(adjust, func(c *Config) { c.OIDC = &OIDC{Issuer: issuer, Audience: "gateway", AdminSubjects: []string{"named"}} })...)
	f.answerWith(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"issuer":%q,"jwks_uri":"%[1]s/keys","keys":[{"kty":"RSA","kid":"k","e":"AQAB","n":%q}]}`, issuer, base64.RawURLEncoding.EncodeToString(issuerKey().N.Bytes()))
	})
	require.NoError(t, f.admin.CreateWorkspace(t.Context(), "team"))
	require.NoError(t, f.admin.SetMember(t.Context(), "team", control.Member{Subject: "ann", Role: control.RoleAdmin}))
	require.NoError(t, f.admin.SetMember(t.Context(), "team", control.Member{Subject: "uma", Role: control.RoleUser}))
	return f
}

func claimsOf(subject string, changes jwt.MapClaims) jwt.MapClaims {
	claims := jwt.MapClaims{"iss": issuer, "aud": "gateway", "sub": subject, "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	return claims
}

func (f *fixture) signedIn(subject string, changes jwt.MapClaims) *control.Client {
	token, err := jwt.NewWithClaims(jwt.SigningMethodRS256, claimsOf(subject, changes)).SignedString(issuerKey())
	require.NoError(f.t, err)
	return f.client(token)
}

func second[T any](_ T, err error) error { return err }

func TestTokensAreVerified(t *testing.T) {
	f := managedFixture(t)
	unsigned, _ := jwt.NewWithClaims(jwt.SigningMethodNone, claimsOf("uma", nil)).SignedString(jwt.UnsafeAllowNoneSignatureType)
	symmetric, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, claimsOf("uma", nil)).SignedString(issuerKey().N.Bytes())
	strangerKey, err := rsa.GenerateKey(rand.Reader, 1024)
	require.NoError(t, err)
	forged, _ := jwt.NewWithClaims(jwt.SigningMethodRS256, claimsOf("uma", nil)).SignedString(strangerKey)
	for name, c := range map[string]struct {
		client *control.Client
		want   string
	}{
		"issuer":     {f.signedIn("uma", jwt.MapClaims{"iss": "https://else.test"}), "different provider"},
		"audience":   {f.signedIn("uma", jwt.MapClaims{"aud": "else"}), `expected audience "gateway"`},
		"expiry":     {f.signedIn("uma", jwt.MapClaims{"exp": time.Now().Add(-time.Second).Unix()}), "expired"},
		"no expiry":  {f.signedIn("uma", jwt.MapClaims{"exp": nil}), "expired"},
		"no subject": {f.signedIn("", nil), "no subject"},
		"unsigned":   {f.client(unsigned), "refused the token"},
		"symmetric":  {f.client(symmetric), "refused the token"},
		"forged":     {f.client(forged), "signature"},
		"none":       {f.client(""), "needs a bearer token"},
	} {
		_, err := c.client.Info(t.Context())
		assert.Equal(t, 401, control.StatusOf(err), name)
		assert.ErrorContains(t, err, c.want, name)
	}
	withRole := func(role string) jwt.MapClaims {
		return jwt.MapClaims{"realm_access": jwt.MapClaims{"roles": []string{role}}}
	}
	for client, want := range map[*control.Client]bool{
		f.signedIn("uma", nil): false, f.signedIn("uma", withRole("openshell-user")): false, f.signedIn("x", withRole(DefaultAdminRole)): true, f.signedIn("named", nil): true,
	} {
		info, err := client.Info(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, info.PlatformAdmin, info.Subject)
	}
}

func TestRoles(t *testing.T) {
	ctx, provider := t.Context(), control.Provider{Name: "new", Type: control.GitHub, Credential: realToken}
	type client = *control.Client
	ranks := []string{"stranger", "uma", "ann", "named"}
	for name, c := range map[string]struct {
		least string
		try   func(c client) error
	}{
		"list providers": {"uma", func(c client) error { return second(c.Providers(ctx, "team")) }},
		"get a provider": {"uma", func(c client) error { return second(c.Provider(ctx, "team", "model")) }},
		"get the route":  {"uma", func(c client) error { return second(c.Route(ctx, "team")) }},
		"list members":   {"uma", func(c client) error { return second(c.Members(ctx, "team")) }},
		"list sandboxes": {"uma", func(c client) error { return second(c.Sandboxes(ctx, "team")) }},
		"run a sandbox":  {"uma", func(c client) error { return second(c.CreateSandbox(ctx, "team", control.SandboxRequest{Name: "s"})) }},
		"end another's":  {"ann", func(c client) error { return c.DeleteSandbox(ctx, "team", "theirs") }},
		"dial another's": {"ann", func(c client) error { return second(c.DialProxy(ctx, "team", "theirs")) }},
		"add a provider": {"ann", func(c client) error { return c.CreateProvider(ctx, "team", provider) }},
		"rotate":         {"ann", func(c client) error { return c.RotateCredential(ctx, "team", "model", realToken) }},
		"drop provider":  {"ann", func(c client) error { return c.DeleteProvider(ctx, "team", "model") }},
		"set the route": {"ann", func(c client) error {
			return c.SetRoute(ctx, "team", control.Route{Provider: "model", Model: "n", NoVerify: true})
		}},
		"drop the route": {"ann", func(c client) error { return c.DeleteRoute(ctx, "team") }},
		"add a user": {"ann", func(c client) error {
			return c.SetMember(ctx, "team", control.Member{Subject: "a/b|c", Role: control.RoleUser})
		}},
		"remove a user": {"ann", func(c client) error { return c.RemoveMember(ctx, "team", "uma") }},
		"promote": {"named", func(c client) error {
			return c.SetMember(ctx, "team", control.Member{Subject: "uma", Role: control.RoleAdmin})
		}},
		"demote": {"named", func(c client) error {
			return c.SetMember(ctx, "team", control.Member{Subject: "ann", Role: control.RoleUser})
		}},
		"remove admin":   {"named", func(c client) error { return c.RemoveMember(ctx, "team", "ann") }},
		"add workspace":  {"named", func(c client) error { return c.CreateWorkspace(ctx, "more") }},
		"drop workspace": {"named", func(c client) error { return c.DeleteWorkspace(ctx, "empty") }},
		"see another":    {"named", func(c client) error { return second(c.Providers(ctx, "default")) }},
	} {
		f := managedFixture(t)
		require.NoError(t, f.admin.CreateWorkspace(ctx, "empty"))
		require.NoError(t, f.admin.SetMember(ctx, "empty", control.Member{Subject: "ann", Role: control.RoleAdmin}))
		require.NoError(t, f.admin.CreateProvider(ctx, "team", control.Provider{Name: "model", Type: control.OpenAI, Credential: modelKey}))
		require.NoError(t, f.admin.SetRoute(ctx, "team", control.Route{Provider: "model", Model: "m", NoVerify: true}))
		require.NoError(t, second(f.admin.CreateSandbox(ctx, "team", control.SandboxRequest{Name: "theirs"})))
		for _, subject := range ranks {
			err := c.try(f.signedIn(subject, nil))
			if subject == c.least {
				assert.NoError(t, err, "%s as %s", name, subject)
				break
			}
			assert.Equal(t, 403, control.StatusOf(err), "%s as %s", name, subject)
		}
	}
}

func TestAUserSeesNoOtherWorkspace(t *testing.T) {
	f := managedFixture(t)
	uma := f.signedIn("uma", nil)
	visible, err := uma.Workspaces(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []control.Workspace{{Name: "team"}}, visible)
	for _, name := range []string{"default", "defaul"} {
		assert.EqualError(t, second(uma.Providers(t.Context(), name)), fmt.Sprintf(`"uma" is not a member of the workspace %q`, name))
	}
	_, err = uma.CreateSandbox(t.Context(), "team", control.SandboxRequest{Name: "s", Providers: []string{"github"}})
	assert.EqualError(t, err, `there is no provider "github"`)
}

func TestSandboxesEndWithTheirOwnerOrTheirTime(t *testing.T) {
	var ahead atomic.Int64
	f := managedFixture(t, func(c *Config) { c.Now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) } })
	require.NoError(t, second(f.signedIn("uma", nil).CreateSandbox(t.Context(), "team", control.SandboxRequest{Name: "s"})))
	require.NoError(t, f.admin.RemoveMember(t.Context(), "team", "uma"))
	assert.NoError(t, f.admin.DeleteWorkspace(t.Context(), "team"))

	g := f.guest(openPolicy, "github")
	assert.Equal(t, 200, g.do("GET", "https://api.github.com/", "").status)
	ahead.Store(int64(sandboxLifetime + time.Minute))
	assert.Equal(t, 403, g.do("GET", "https://api.github.com/", "").status)
	assert.NoError(t, f.admin.DeleteProvider(t.Context(), "", "github"))
}

func TestWorkspaceLifecycle(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	require.NoError(t, f.admin.CreateWorkspace(ctx, "w"))
	require.NoError(t, f.admin.CreateProvider(ctx, "w", control.Provider{Name: "p", Type: control.OpenAI, Credential: modelKey}))
	require.NoError(t, f.admin.SetRoute(ctx, "w", control.Route{Provider: "p", Model: "m"}))
	require.NoError(t, second(f.admin.CreateSandbox(ctx, "w", control.SandboxRequest{Name: "s", Providers: []string{"p"}})))

	providers, err := f.admin.Providers(ctx, "w")
	require.NoError(t, err)
	assert.Equal(t, []control.Provider{{Name: "p", Type: control.OpenAI, Env: []string{"OPENAI_API_KEY"}, Endpoints: []string{"api.openai.com"}}}, providers)
	running, err := f.admin.Sandboxes(ctx, "w")
	require.NoError(t, err)
	assert.Nil(t, running[0].Access)

	for _, err := range []error{f.admin.CreateWorkspace(ctx, "w"), f.admin.DeleteWorkspace(ctx, "w"), f.admin.DeleteWorkspace(ctx, "default"), f.admin.DeleteProvider(ctx, "w", "p")} {
		assert.Equal(t, 409, control.StatusOf(err), err)
	}
	require.NoError(t, f.admin.DeleteSandbox(ctx, "w", "s"))
	require.NoError(t, f.admin.DeleteProvider(ctx, "w", "p"))
	assert.True(t, control.IsNotFound(second(f.admin.Route(ctx, "w"))))
	require.NoError(t, f.admin.DeleteWorkspace(ctx, "w"))
	assert.True(t, control.IsNotFound(f.admin.DeleteWorkspace(ctx, "w")))
}

func TestMistakesInRequests(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.provide(control.Provider{Name: "twin", Type: control.GitHub, Credential: realToken})
	f.provide(control.Provider{Name: "vertex", Type: control.Vertex, Config: vertexIn("eu"), Credential: modelKey})
	provider := func(kind, credential string, config map[string]string, endpoints ...string) error {
		return f.admin.CreateProvider(ctx, "", control.Provider{Name: "p", Type: kind, Credential: credential, Config: config, Endpoints: endpoints})
	}
	box := func(policy string, providers ...string) error {
		return second(f.admin.CreateSandbox(ctx, "", control.SandboxRequest{Name: "s", Policy: policy, Providers: providers}))
	}
	for want, err := range map[string]error{
		"lower-case letters":                f.admin.CreateWorkspace(ctx, "My Team"),
		`did you mean "github"?`:            provider("githbu", realToken, nil),
		"has 0 bytes":                       provider(control.GitHub, " \n", nil),
		"one line":                          provider(control.GitHub, realToken+"\nmore", nil),
		"needs the name of a variable":      provider(control.Generic, realToken, nil),
		"must be a Google Cloud project":    provider(control.Vertex, realToken, nil),
		"must be a region":                  provider(control.Vertex, realToken, vertexIn("evil.test/")),
		`no setting "URL"`:                  provider(control.OpenAI, realToken, map[string]string{"URL": "x"}),
		"plain https URL":                   provider(control.OpenAI, realToken, map[string]string{control.BaseURL: "http://llm.test"}),
		"it has a scheme":                   provider(control.GitHub, realToken, nil, "https://forge.test"),
		"serves no models":                  f.admin.SetRoute(ctx, "", control.Route{Provider: "github", Model: "m"}),
		"not a model's name":                f.admin.SetRoute(ctx, "", control.Route{Provider: "vertex", Model: "claude/../../x"}),
		"must be admin or user":             f.admin.SetMember(ctx, "", control.Member{Subject: "a", Role: "owner"}),
		"both set GITHUB_TOKEN":             box("", "github", "twin"),
		"policy:1: the policy needs":        box("version: 3"),
		`binds the provider "githb", which`: box("version: 1\nnetwork_policies: {a: {endpoints: [{host: a.test, port: 1, protocol: rest, access: full, credential_binding: {provider: githb}}]}}", "github"),
	} {
		assert.ErrorContains(t, err, want)
		assert.Equal(t, 400, control.StatusOf(err), want)
		assert.NotContains(t, fmt.Sprint(err), realToken)
	}
}
