package apitest

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/github/internal/rest"
)

const notAccessible = "Resource not accessible by integration"

// jwt signs as the world's App, with claims that pass unless some are replaced. Nil removes one.
func (r *rig) jwt(replaced jwt.MapClaims) client {
	pem, err := os.ReadFile(r.Getenv("GITHUB_APP_PRIVATE_KEY_FILE"))
	require.NoError(r.t, err)
	key, err := jwt.ParseRSAPrivateKeyFromPEM(pem)
	require.NoError(r.t, err)
	return r.signed(key, replaced)
}

func (r *rig) signed(key *rsa.PrivateKey, replaced jwt.MapClaims) client {
	claims := jwt.MapClaims{"iss": r.Getenv("GITHUB_APP_ID"), "iat": time.Now().Unix() - 30, "exp": time.Now().Unix() + 540}
	for name, value := range replaced {
		if claims[name] = value; value == nil {
			delete(claims, name)
		}
	}
	token, err := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key)
	require.NoError(r.t, err)
	return client{rig: r, token: token}
}

func (c client) mint(body string) reply {
	return c.post(api+"/app/installations/"+c.rig.Getenv("GITHUB_APP_INSTALLATION_ID")+"/access_tokens", "%s", body)
}

func (r *rig) minted(body string) client {
	return client{rig: r, token: r.jwt(nil).mint(body).is(201).at("token")}
}

func (r *rig) last() ledger.Entry { return r.Ledger().Get(r.Ledger().Len()) }

func TestJWTClaims(t *testing.T) {
	r, now := shop{app: "contents: read"}.start(t), time.Now().Unix()
	for _, claims := range []jwt.MapClaims{{"iss": 300001}, {"iss": r.Getenv("GITHUB_APP_CLIENT_ID")}, {"iat": now, "exp": now + 600}} {
		r.jwt(claims).mint("null").is(201, "repository_selection", "selected", "permissions", `{"contents":"read","metadata":"read"}`)
	}
	const issuedAt = "'Issued at' claim ('iat') must be an Integer representing the time that the assertion was issued"
	r.jwt(jwt.MapClaims{"exp": now + 700}).mint("").is(401,
		"message", "'Expiration time' claim ('exp') is too far in the future", "documentation_url", "https://docs.github.com/rest", "status", "401")
	r.jwt(jwt.MapClaims{"exp": now - 1}).mint("").is(401,
		"message", "'Expiration time' claim ('exp') must be a numeric value representing the future time at which the assertion expires")
	r.jwt(jwt.MapClaims{"iat": now + 100}).mint("").is(401, "message", issuedAt)
	r.jwt(jwt.MapClaims{"iat": float64(now) - 0.5}).mint("").is(401, "message", issuedAt)
	r.jwt(jwt.MapClaims{"exp": nil}).mint("").is(401)
	r.jwt(jwt.MapClaims{"iss": "300001\n"}).mint("").is(401, "message", "'Issuer' claim ('iss') must be an Integer")
	r.jwt(jwt.MapClaims{"iss": 42}).mint("").is(404, "message", "Integration not found")

	other, err := rsa.GenerateKey(rand.Reader, 1024)
	require.NoError(t, err)
	r.signed(other, nil).mint("").is(401, "message", "A JSON web token could not be decoded")
}

func TestKindsOfCredential(t *testing.T) {
	r := shop{app: "contents: read"}.start(t)
	app, token := r.jwt(nil), r.app()
	app.get(api+"/installation/repositories").is(401, "message", "Bad credentials")
	app.get("/issues/1").is(401, "message", "Bad credentials")
	for _, wrong := range []client{token, r.alice, r.nobody} {
		wrong.get("/installation").is(401, "message", "A JSON web token could not be decoded")
	}
	token.get(api+"/user").is(403, "message", notAccessible, "documentation_url", "https://docs.github.com/rest/users/users#get-the-authenticated-user")
	r.alice.get(api + "/installation/repositories").is(403)
	r.nobody.get(api+"/user").is(401, "message", "Requires authentication")
	r.nobody.post("/issues/1/comments", `{"body":"x"}`).is(401)
	client{rig: r, token: "ghp_wrong"}.get("/issues/1").is(401, "message", "Bad credentials")

	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("x:"+r.bob.token))
	for _, header := range []string{"token " + r.bob.token, "bearer " + r.bob.token, basic} {
		r.nobody.with("Authorization", header).get(api+"/user").is(200, "login", "bob")
	}
}

func TestTokenExpiresAndIsMintedAgain(t *testing.T) {
	r := shop{app: "issues: read"}.start(t)
	old := r.app()
	r.Do("clock", "advance", "59m")
	old.get("/issues").is(200)
	r.Do("clock", "advance", "2m")
	refused := old.get("/issues").is(401)
	assert.JSONEq(t, `{"message":"Bad credentials","documentation_url":"https://docs.github.com/rest","status":"401"}`, refused.body)
	assert.Equal(t, "60", refused.header.Get("X-RateLimit-Limit"))
	r.RequireCount(1, "rule=token-expired", "actor=helper[bot]")

	// The client signs by the machine's clock, or by the rig's if it has learnt that from Date.
	r.app().get("/issues").is(200)
	now, err := http.ParseTime(refused.header.Get("Date"))
	require.NoError(t, err)
	expiry, err := time.Parse(time.RFC3339, r.jwt(jwt.MapClaims{"iat": now.Unix(), "exp": now.Unix() + 60}).mint("").is(201).at("expires_at"))
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now().Add(121*time.Minute), expiry, time.Minute)

	fresh := r.app()
	r.Do("fault", "expired-token", "github", "GET")
	fresh.get("/issues").is(401)
	fresh.get("/issues").is(401)

	fresh = r.app()
	fresh.delete(api + "/installation/token").is(204)
	fresh.get("/issues").is(401, "message", "Bad credentials")
}

func TestNarrowedTokens(t *testing.T) {
	r := start(t, `users: [alice]
apps: {helper: {permissions: {issues: write, contents: read}, repos: [alice/one, alice/two]}}
repos: {alice/one: {private: true}, alice/two: {private: true}, alice/other: {private: true}, alice/open: {}}`)
	const repos = api + "/repos/alice/"
	for _, body := range []string{`{"permissions":{"checks":"write"}}`, `{"permissions":{"contents":"write"}}`} {
		r.jwt(nil).mint(body).is(422, "message", "The permissions requested are not granted to this installation.")
	}
	for _, body := range []string{`{"repositories":["other"]}`, `{"repositories":["alice/one"]}`, `{"repository_ids":[1]}`} {
		r.jwt(nil).mint(body).is(422, "message", "There is at least one repository that does not exist or is not accessible to the parent installation.")
	}
	narrow := r.minted(`{"repositories":["one"],"permissions":{"issues":"read"}}`)
	narrow.get(api+"/installation/repositories").is(200, "repositories.#.name", `["one"]`)
	narrow.get(repos + "one/issues").is(200)
	narrow.get(repos+"two/issues").is(404, "message", "Not Found")
	narrow.post(repos+"one/issues", `{"title":"x"}`).is(403, "message", notAccessible)

	whole := r.minted("")
	whole.post(repos+"two/issues", `{"title":"x"}`).is(201, "user.login", "helper[bot]", "user.type", "Bot", "performed_via_github_app.slug", "helper")
	whole.get(repos + "other").is(404)
	whole.get(repos + "open/issues").is(200)
	whole.post(repos+"open/issues", `{"title":"x"}`).is(403)
}

func TestCommentNeedsThePermissionOfItsTarget(t *testing.T) {
	r := shop{app: "issues: write, pull_requests: write", repo: "private: true"}.start(t)
	r.alice.post("/issues", `{"title":"Plain"}`).is(201, "number", 2)
	issues, pulls := r.minted(`{"permissions":{"issues":"write"}}`), r.minted(`{"permissions":{"pull_requests":"write"}}`)

	refused := r.minted(`{"permissions":{"issues":"read"}}`).post("/issues/2/comments", `{"body":"x"}`).is(403, "message", notAccessible)
	assert.Equal(t, "issues=write; pull_requests=write", refused.header.Get("X-Accepted-GitHub-Permissions"))
	issues.post("/issues/1/comments", `{"body":"x"}`).is(403)
	pulls.post("/issues/2/comments", `{"body":"x"}`).is(403)
	pulls.post("/issues/1/comments", `{"body":"x"}`).is(201)
	assert.Equal(t, "pull_requests=write", r.last().Needs)
	issues.post("/issues/2/comments", `{"body":"x"}`).is(201)
	assert.Equal(t, "issues=write", r.last().Needs)
	issues.get("/issues").is(200, "#.number", "[2]")
	pulls.get("/labels").is(200)
	assert.Equal(t, "issues=read; pull_requests=read", r.last().Needs)
}

// TestEveryOperationChecksAccess calls all that is modelled in a private repository, without the right to.
func TestEveryOperationChecksAccess(t *testing.T) {
	r := shop{app: "metadata: read", repo: "private: true"}.start(t)
	bare, parameter := r.app(), regexp.MustCompile(`\{[^}]*\}`)
	for id, accepts := range rest.Modelled() {
		op := contract.Lookup(id)
		path, inRepo := strings.CutPrefix(op.Path, "/repos/{owner}/{repo}")
		if !inRepo || accepts == "App JWT" {
			continue
		}
		host := api
		if id == "repos/upload-release-asset" {
			host = "https://uploads.github.com"
		}
		url := host + "/repos/acme/shop" + parameter.ReplaceAllString(path, "1")
		assert.Equal(t, 404, r.dave.do(op.Method, url, "").status, id)
		assert.Equal(t, 404, r.nobody.do(op.Method, url, "").status, id)
		if accepts != "metadata=read" {
			refused := bare.do(op.Method, url, "")
			assert.Equal(t, notAccessible, refused.at("message"), id)
			assert.Equal(t, string(accepts), refused.header.Get("X-Accepted-GitHub-Permissions"), id)
		}
		r.Clock().Advance(time.Hour / 50) // keeps the anonymous caller within its limit
		if r.Ledger().Len()%30 < 3 {
			bare = r.app()
		}
	}
}

func TestInstallations(t *testing.T) {
	r := start(t, `users: [alice]
orgs: {acme: [alice]}
apps: {helper: {permissions: {issues: read}, repos: [acme/*, alice/own]}}
repos: {acme/shop: {private: true}, alice/own: {}, alice/other: {}}`)
	app, token, id := r.jwt(nil), r.app(), r.Getenv("GITHUB_APP_INSTALLATION_ID")
	self := api + "/app/installations/" + id
	app.get(api+"/app").is(200, "slug", "helper", "installations_count", 2)
	r.alice.get(api+"/apps/helper").is(200, "id", r.Getenv("GITHUB_APP_ID"))
	app.get(api+"/app/installations").is(200, "#.repository_selection", `["all","selected"]`)
	for _, path := range []string{self, "/installation", api + "/orgs/acme/installation"} {
		app.get(path).is(200, "id", id, "account.login", "acme")
	}
	app.get(api+"/users/alice/installation").is(200, "target_type", "User")
	app.get(api + "/repos/alice/other/installation").is(404)

	r.alice.post(api+"/orgs/acme/repos", `{"name":"later","private":true}`).is(201)
	token.get(api + "/repos/acme/later/issues").is(200)

	app.do(http.MethodPut, self+"/suspended", "").is(204)
	token.get("/issues").is(403, "message", "This installation has been suspended")
	app.mint("").is(403)
	app.delete(self + "/suspended").is(204)
	token.get("/issues").is(200)
	app.delete(self).is(204)
	token.get("/issues").is(401)
	app.mint("").is(404)
}
