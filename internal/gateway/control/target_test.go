package control

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func resolve(url string, env map[string]string) (Target, error) {
	return Target{URL: url}.Resolve(func(name string) string { return env[name] })
}

func TestResolve(t *testing.T) {
	rig := map[string]string{EnvURL: "http://127.0.0.1:1", EnvRigToken: "rig"}
	for _, name := range []string{"", "openshell"} {
		target, err := resolve(name, rig)
		require.NoError(t, err)
		assert.Equal(t, Target{URL: "http://127.0.0.1:1", Token: "rig"}, target)
	}
	_, err := resolve("https://managed.test", rig)
	assert.ErrorContains(t, err, "no credential for the gateway", "the rig's token stays with the rig")
	_, err = resolve("production", rig)
	assert.ErrorContains(t, err, "must be a URL")
	_, err = resolve("", nil)
	assert.ErrorIs(t, err, ErrNoGateway)
	_, err = resolve("https://managed.test", map[string]string{EnvClientID: "ci"})
	assert.EqualError(t, err, "signing in with OIDC needs OPENSHELL_OIDC_ISSUER, OPENSHELL_OIDC_CLIENT_SECRET")
}

// A rig exports OIDC settings for its identity stub, and its own gateway takes none of them.
func TestATokenComesBeforeOIDCSettingsForItsOwnGateway(t *testing.T) {
	env := map[string]string{EnvURL: "http://127.0.0.1:1", EnvRigToken: "rig", EnvClientID: "ci", EnvIssuer: "https://issuer.test", EnvClientSecret: "s"}
	target, err := resolve("", env)
	require.NoError(t, err)
	assert.Equal(t, Target{URL: "http://127.0.0.1:1", Token: "rig"}, target)

	env[EnvToken] = "admin"
	target, err = resolve("https://managed.test", env)
	require.NoError(t, err)
	assert.Equal(t, Target{URL: "https://managed.test", OIDC: &OIDC{Issuer: "https://issuer.test", ClientID: "ci", ClientSecret: "s"}}, target)
}

func TestCredentialsNeverTravelInTheClear(t *testing.T) {
	for url, allowed := range map[string]bool{
		"https://gateway.test": true, "http://127.0.0.1:1": true, "http://[::1]:1": true, "http://localhost:1": true,
		"http://gateway.test": false, "http://127.0.0.1.evil.test": false, "gateway.test": false, "ftp://gateway.test": false,
	} {
		_, err := New(Target{URL: url}, nil)
		assert.Equal(t, allowed, err == nil, url)
	}
}

func TestAnotherServersAnswerIsNoRefusal(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	client, err := New(Target{URL: server.URL}, nil)
	require.NoError(t, err)
	err = client.DeleteWorkspace(t.Context(), "w")
	assert.ErrorContains(t, err, "not as a gateway does")
	assert.False(t, IsNotFound(err))
}
