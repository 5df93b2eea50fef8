package identity_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/certgen"
	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/identity"
)

const (
	googleURL = "https://oauth2.googleapis.com/token"
	world     = `
identity:
  service_accounts: [ci, other]
  clients:
    build-bot: {audiences: [gateway, api], roles: admin, scopes: [sandbox:read, sandbox:write]}
    fixed: {secret: 'a secret+with/signs'}`
)

var sharedKeys = &certgen.Keys{}

type rig struct {
	*identity.Stub
	t     *testing.T
	env   map[string]string
	ahead time.Duration
}

func newRig(t *testing.T, yaml string, keys *certgen.Keys) *rig {
	t.Helper()
	parsed, err := fixtures.Parse(yaml)
	require.NoError(t, err)
	r := &rig{t: t, env: map[string]string{}}
	r.Stub, err = identity.New(stubs.Config{World: parsed, Keys: keys, Dir: t.TempDir(), Now: func() time.Time { return time.Now().Add(r.ahead) }})
	require.NoError(t, err)
	env, err := r.Env()
	require.NoError(t, err)
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		r.env[name] = value
	}
	return r
}

func (r *rig) file(variable string) gjson.Result {
	data, err := os.ReadFile(r.env[variable])
	require.NoError(r.t, err)
	return gjson.ParseBytes(data)
}

func (r *rig) do(req *http.Request) (gjson.Result, *ledger.Entry) {
	w, entry := httptest.NewRecorder(), &ledger.Entry{}
	r.Describe(req, &entry.Call)
	r.ServeHTTP(w, req.WithContext(ledger.WithEntry(req.Context(), entry)))
	entry.Status = w.Code
	return gjson.Parse(w.Body.String()), entry
}

func post(address string, params url.Values) *http.Request {
	req := httptest.NewRequest(http.MethodPost, address, strings.NewReader(params.Encode()))
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return req
}

func TestPlainWorldNeedsNoKey(t *testing.T) {
	r := newRig(t, "users: [alice]", nil)
	file := r.file("GOOGLE_APPLICATION_CREDENTIALS")
	params := url.Values{"grant_type": {"refresh_token"}}
	for _, name := range []string{"client_id", "client_secret", "refresh_token"} {
		params.Set(name, file.Get(name).Str)
	}
	body, entry := r.do(post(googleURL, params))
	assert.Equal(t, fixtures.GoogleUser, entry.Actor)
	token, err := r.GoogleToken(body.Get("access_token").Str)
	require.NoError(t, err)
	assert.Equal(t, identity.GoogleToken{Account: fixtures.GoogleUser, Cloud: true}, token)

	r.ahead = time.Hour
	token, _ = r.GoogleToken(body.Get("access_token").Str)
	assert.True(t, token.Expired)
	_, err = r.GoogleToken("ya29.guess")
	require.ErrorIs(t, err, identity.ErrUnknownToken)

	for name, want := range map[string]string{"client_id": "invalid_client", "client_secret": "invalid_client", "refresh_token": "invalid_grant"} {
		wrong := maps.Clone(params)
		wrong.Set(name, "wrong")
		body, _ = r.do(post(googleURL, wrong))
		assert.Equal(t, want, body.Get("error").Str, name)
	}
}

func TestAssertions(t *testing.T) {
	r := newRig(t, world, sharedKeys)
	file := r.file("GOOGLE_APPLICATION_CREDENTIALS")
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(file.Get("private_key").Str))
	require.NoError(t, err)
	now := time.Now().Unix()
	r.ahead = 48 * time.Hour
	for name, c := range map[string]struct {
		change jwt.MapClaims
		want   string
	}{
		"by the machine's clock": {nil, ""},
		"by the rig's clock":     {jwt.MapClaims{"iat": now + 48*3600, "exp": now + 49*3600}, ""},
		"expired":                {jwt.MapClaims{"iat": now - 7200, "exp": now - 3600}, "short-lived token"},
		"from the future":        {jwt.MapClaims{"iat": now + 3600, "exp": now + 7200}, "short-lived token"},
		"for two hours":          {jwt.MapClaims{"exp": now + 7200}, "short-lived token"},
		"without iat":            {jwt.MapClaims{"iat": nil}, "short-lived token"},
		"another's key":          {jwt.MapClaims{"iss": r.file("FORGERIG_GOOGLE_CREDENTIALS_OTHER").Get("client_email").Str}, "Invalid JWT Signature."},
		"unknown account":        {jwt.MapClaims{"iss": "nobody@example.com"}, "account not found"},
		"wrong audience":         {jwt.MapClaims{"aud": "https://example.com"}, "Failed audience check."},
		"no scope":               {jwt.MapClaims{"scope": ""}, "Invalid OAuth scope"},
		"short scope":            {jwt.MapClaims{"scope": "cloud-platform"}, "Invalid OAuth scope"},
		"for a person":           {jwt.MapClaims{"sub": "someone@example.com"}, "Client is unauthorized"},
	} {
		claims := jwt.MapClaims{"iss": file.Get("client_email").Str, "aud": file.Get("token_uri").Str, "scope": identity.CloudScope, "iat": now, "exp": now + 3600}
		maps.Copy(claims, c.change)
		signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key)
		require.NoError(t, err)
		body, entry := r.do(post(googleURL, url.Values{"grant_type": {"urn:ietf:params:oauth:grant-type:jwt-bearer"}, "assertion": {signed}}))
		assert.Contains(t, body.Get("error_description").Str, c.want, name)
		assert.Equal(t, c.want == "", entry.Status == http.StatusOK && entry.Actor == "ci", name)
		_, err = r.GoogleToken(signed)
		assert.ErrorIs(t, err, identity.ErrUnknownToken, "an assertion is no access token")
	}
}

func (r *rig) clientToken(change url.Values) (gjson.Result, *ledger.Entry) {
	params := url.Values{
		"grant_type": {"client_credentials"}, "client_id": {r.env["OPENSHELL_OIDC_CLIENT_ID"]}, "client_secret": {r.env["FORGERIG_OIDC_SECRET_BUILD_BOT"]},
	}
	maps.Copy(params, change)
	return r.do(post(identity.IssuerURL+"/token", params))
}

func unverified(t *testing.T, body gjson.Result) (keyID any, claims gjson.Result) {
	t.Helper()
	token, _, err := jwt.NewParser().ParseUnverified(body.Get("access_token").Str, jwt.MapClaims{})
	require.NoError(t, err, body.Raw)
	data, err := json.Marshal(token.Claims)
	require.NoError(t, err)
	return token.Header["kid"], gjson.ParseBytes(data)
}

func TestClientCredentials(t *testing.T) {
	r := newRig(t, world, sharedKeys)
	const chosen = "[sub,aud,scope,realm_access.roles]"
	body, entry := r.clientToken(nil)
	_, claims := unverified(t, body)
	assert.Equal(t, "build-bot", entry.Actor)
	assert.JSONEq(t, `["build-bot",["gateway"],"sandbox:read sandbox:write",["admin"]]`, claims.Get(chosen).Raw)

	body, _ = r.clientToken(url.Values{"audience": {"api"}, "scope": {"sandbox:read"}})
	_, claims = unverified(t, body)
	assert.JSONEq(t, `["build-bot",["api"],"sandbox:read",["admin"]]`, claims.Get(chosen).Raw)

	for name, want := range map[string]string{
		"grant_type": "unsupported_grant_type", "client_id": "invalid_client", "client_secret": "invalid_client", "scope": "invalid_scope", "audience": "invalid_target",
	} {
		body, _ = r.clientToken(url.Values{name: {"wrong"}})
		assert.Equal(t, want, body.Get("error").Str, name)
	}

	basic := post(identity.IssuerURL+"/token", url.Values{"grant_type": {"client_credentials"}})
	basic.SetBasicAuth("fixed", url.QueryEscape("a secret+with/signs"))
	body, _ = r.do(basic)
	_, claims = unverified(t, body)
	assert.Equal(t, "openshell-cli", claims.Get("aud.0").Str)
}

func TestRotation(t *testing.T) {
	r := newRig(t, world, sharedKeys)
	keys, entry := r.do(post(identity.IssuerURL+"/keys/rotate", nil))
	assert.JSONEq(t, `["key-2","key-1"]`, keys.Get("keys.#.kid").Raw)
	assert.Equal(t, ledger.OriginScript, entry.Origin)

	r.RotateKey(true)
	keys, _ = r.do(httptest.NewRequest(http.MethodGet, identity.IssuerURL+"/jwks", nil))
	assert.JSONEq(t, `["key-3"]`, keys.Get("keys.#.kid").Raw)
	body, _ := r.clientToken(nil)
	keyID, _ := unverified(t, body)
	assert.Equal(t, "key-3", keyID)
}

func TestOtherEndpoints(t *testing.T) {
	r := newRig(t, "users: [alice]", nil)
	for address, status := range map[string]int{
		"https://sts.googleapis.com/v1/token":         http.StatusNotImplemented,
		"https://www.googleapis.com/drive/v3/files":   http.StatusNotImplemented,
		"https://oauth2.googleapis.com/tokens":        http.StatusNotFound,
		identity.IssuerURL + "/jwks":                  http.StatusMethodNotAllowed,
		identity.IssuerURL + "/keys/rotate?retire=no": http.StatusBadRequest,
	} {
		_, entry := r.do(post(address, nil))
		assert.Equal(t, status, entry.Status, address)
		assert.Equal(t, status == http.StatusNotImplemented, entry.Check == ledger.CheckUnmodelled, address)
	}
}

func TestCheckFilter(t *testing.T) {
	r := newRig(t, "identity: {clients: {ci: {}}}", nil)
	for words, known := range map[string]bool{
		"POST /token op=oidc.token actor=ci": true,
		"/tokens":                            false, "GET /token": false, "op=token": false, "actor=cj": false, "host=oauth.googleapis.com": false,
	} {
		f, err := ledger.ParseFilter(strings.Fields(words)...)
		require.NoError(t, err)
		assert.Equal(t, known, r.CheckFilter(f) == nil, words)
	}
}
