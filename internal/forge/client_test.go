package forge_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-github/v62/github"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/internal/forge"
)

const world = `
users: [alice]
apps: {reviewer: {permissions: {issues: write}, repos: [alice/shop]}}
repos: {alice/shop: {private: true, issues: [{title: Hello}]}}
`

func start(t *testing.T) (*harness.TestRig, *forge.Client) {
	rig := harness.New(t, harness.World(world))
	config, err := forge.ConfigFromEnv(rig.Getenv)
	require.NoError(t, err)
	config.Transport = rig.Client().Transport
	client, err := forge.New(config)
	require.NoError(t, err)
	return rig, client
}

func TestClient_MintsLazilyOnceAndAgainAfterAnHour(t *testing.T) {
	t.Parallel()
	rig, client := start(t)
	rig.RequireCount(0, "github")
	comment := func() {
		_, _, err := client.API.Issues.CreateComment(t.Context(), "alice", "shop", 1, &github.IssueComment{Body: new("Hi")})
		assert.NoError(t, err)
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(comment)
	}
	callers.Wait()
	rig.RequireCount(1, "github", "POST", "/app/installations/*/access_tokens")

	rig.Clock().Advance(61 * time.Minute)
	comment()
	rig.RequireCount(9, "github", "POST", "/repos/alice/shop/issues/1/comments", "status=201", "body.body=Hi")
	require.NoError(t, client.Close(t.Context()))
	rig.RequireCount(1, "github", "DELETE", "/installation/token", "status=204")
}

func TestRateLimit_GivesTheWait(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"rate-limit", "secondary-limit"} {
		rig, client := start(t)
		rig.Do("fault", kind, "--wait", "10m", "github", "GET")
		_, _, err := client.API.Issues.Get(t.Context(), "alice", "shop", 1)
		wait, limited := forge.RateLimit(err)
		assert.True(t, limited, kind)
		assert.InDelta(t, 600, wait.Seconds(), 2, kind)
		assert.False(t, forge.MayHaveHappened(err), kind)
	}
}

func TestSelf_IsAnyBotForAGivenInstallationToken(t *testing.T) {
	t.Parallel()
	rig, app := start(t)
	token, err := app.Token(t.Context())
	require.NoError(t, err)
	given, err := forge.New(forge.Config{Token: token, Transport: rig.Client().Transport})
	require.NoError(t, err)
	isSelf, err := given.Self(t.Context())
	require.NoError(t, err)
	assert.True(t, isSelf(&github.User{Type: new("Bot")}))
	assert.False(t, isSelf(&github.User{Type: new("User")}))
}

func TestClient_FollowsNoRedirectThatLeavesOrLosesAWrite(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the token left the forge") }))
	defer elsewhere.Close()
	routes := http.NewServeMux()
	routes.Handle("GET /repos/a/b", http.RedirectHandler(elsewhere.URL, http.StatusFound))
	routes.Handle("POST /repos/a/b/issues", http.RedirectHandler("/moved", http.StatusMovedPermanently))
	routes.HandleFunc("/moved", func(http.ResponseWriter, *http.Request) {})
	server := httptest.NewTLSServer(routes)
	defer server.Close()
	client, err := forge.New(forge.Config{APIURL: server.URL, Token: "t", Transport: server.Client().Transport})
	require.NoError(t, err)

	_, _, err = client.API.Repositories.Get(t.Context(), "a", "b")
	assert.Equal(t, http.StatusFound, forge.Status(err))
	_, _, err = client.API.Issues.Create(t.Context(), "a", "b", &github.IssueRequest{})
	assert.Equal(t, http.StatusMovedPermanently, forge.Status(err))
}

func TestConfigFromEnv_ReadsAKeyHoweverItIsKept(t *testing.T) {
	t.Parallel()
	rig, _ := start(t)
	pem, err := os.ReadFile(rig.Getenv("GITHUB_APP_PRIVATE_KEY_FILE"))
	require.NoError(t, err)
	read := func(name, value string) error {
		env := map[string]string{"GITHUB_APP_ID": "1", name: value}
		_, err := forge.ConfigFromEnv(func(name string) string { return env[name] })
		return err
	}
	for _, lineEnd := range []string{"\n", "\r\n", `\n`} {
		assert.NoError(t, read("GITHUB_APP_PRIVATE_KEY", strings.ReplaceAll(string(pem), "\n", lineEnd)))
	}
	assert.NoError(t, read("GITHUB_APP_PRIVATE_KEY", "\ufeff"+string(pem)))
	assert.EqualError(t, read("GITHUB_APP_PRIVATE_KEY_FILE", string(pem)), "GITHUB_APP_PRIVATE_KEY_FILE holds a key, not a path: use GITHUB_APP_PRIVATE_KEY")
}

func TestClient_RevokesATokenThatWasOnItsWayWhenTheCallerGaveUp(t *testing.T) {
	t.Parallel()
	rig := harness.New(t, harness.World(world))
	config, err := forge.ConfigFromEnv(rig.Getenv)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	config.Transport = cancelling{rig.Client().Transport, cancel}
	client, err := forge.New(config)
	require.NoError(t, err)

	_, _, err = client.API.Issues.Get(ctx, "alice", "shop", 1)
	require.ErrorIs(t, err, context.Canceled)
	require.NoError(t, client.Close(t.Context()))
	rig.RequireCount(1, "github", "DELETE", "/installation/token", "status=204")
}

// cancelling ends the caller's context when the forge has acted, and before its answer is back.
type cancelling struct {
	base   http.RoundTripper
	cancel func()
}

func (c cancelling) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := c.base.RoundTrip(req)
	c.cancel()
	if err == nil && req.Context().Err() != nil {
		resp.Body.Close()
		return nil, req.Context().Err()
	}
	return resp, err
}
