package sdk

import (
	"context"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/oauth2/google"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/stubs/identity"
)

func throughRig(t *testing.T, rig *harness.TestRig) context.Context {
	return context.WithValue(t.Context(), oauth2.HTTPClient, rig.Client())
}

func credentialsFile(t *testing.T, rig *harness.TestRig) []byte {
	t.Helper()
	data, err := os.ReadFile(rig.Getenv("GOOGLE_APPLICATION_CREDENTIALS"))
	require.NoError(t, err)
	return data
}

// defaultCredentials are those of a world that has no service account.
func defaultCredentials(t *testing.T, rig *harness.TestRig) *google.Credentials {
	t.Helper()
	credentials, err := google.CredentialsFromJSONWithType(throughRig(t, rig), credentialsFile(t, rig), google.AuthorizedUser, identity.CloudScope)
	require.NoError(t, err)
	return credentials
}

func predict(t *testing.T, rig *harness.TestRig, source oauth2.TokenSource) int {
	t.Helper()
	response, err := oauth2.NewClient(throughRig(t, rig), source).Post(
		"https://aiplatform.googleapis.com/v1/projects/forgerig-test/locations/global/publishers/google/models/gemini-2.5-pro:generateContent",
		"application/json", strings.NewReader(`{"contents":[{"role":"user","parts":[{"text":"Hi"}]}]}`))
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

const serviceAccountWorld = "{identity: {service_accounts: [ci]}, model: [{say: Hi., repeat: true}]}"

func TestOAuth2_ServiceAccountTokenLastsAnHour(t *testing.T) {
	rig := harness.New(t, harness.World(serviceAccountWorld))
	config, err := google.JWTConfigFromJSON(credentialsFile(t, rig), identity.CloudScope)
	require.NoError(t, err)
	source := config.TokenSource(throughRig(t, rig))

	assert.Equal(t, http.StatusOK, predict(t, rig, source))
	rig.Do("clock", "advance", "59m")
	assert.Equal(t, http.StatusOK, predict(t, rig, source))
	rig.Do("clock", "advance", "2m")
	assert.Equal(t, http.StatusUnauthorized, predict(t, rig, source))
	assert.Equal(t, http.StatusOK, predict(t, rig, config.TokenSource(throughRig(t, rig))))
	rig.RequireCount(2, "identity", "op=google.token", "actor=ci", "status=200")

	config.Scopes = []string{"https://www.googleapis.com/auth/drive"}
	assert.Equal(t, http.StatusForbidden, predict(t, rig, config.TokenSource(throughRig(t, rig))))
}

func TestOAuth2_SelfSignedJWT(t *testing.T) {
	rig := harness.New(t, harness.World(serviceAccountWorld))
	for audience, want := range map[string]int{
		"https://aiplatform.googleapis.com/": http.StatusOK,
		"https://storage.googleapis.com/":    http.StatusUnauthorized,
	} {
		source, err := google.JWTAccessTokenSourceFromJSON(credentialsFile(t, rig), audience)
		require.NoError(t, err)
		assert.Equal(t, want, predict(t, rig, source), audience)
	}
	rig.RequireCount(0, "identity")
}

func TestOIDC_ClientCredentialsAndRotation(t *testing.T) {
	rig := harness.New(t, harness.World("identity: {clients: {ci: {audiences: [gateway, other], roles: [openshell-user]}}}"))
	ctx := throughRig(t, rig)
	provider, err := oidc.NewProvider(ctx, rig.Getenv("OPENSHELL_OIDC_ISSUER"))
	require.NoError(t, err)
	verifier := provider.Verifier(&oidc.Config{ClientID: rig.Getenv("OPENSHELL_OIDC_AUDIENCE"), Now: rig.Clock().Now})
	mint := func(audience ...string) string {
		token, err := (&clientcredentials.Config{
			ClientID: rig.Getenv("OPENSHELL_OIDC_CLIENT_ID"), ClientSecret: rig.Getenv("OPENSHELL_OIDC_CLIENT_SECRET"),
			TokenURL: provider.Endpoint().TokenURL, EndpointParams: map[string][]string{"audience": audience},
		}).Token(ctx)
		require.NoError(t, err)
		return token.AccessToken
	}

	first := mint()
	token, err := verifier.Verify(ctx, first)
	require.NoError(t, err)
	var claims struct {
		Realm struct{ Roles []string } `json:"realm_access"`
	}
	require.NoError(t, token.Claims(&claims))
	assert.Equal(t, "ci", token.Subject)
	assert.Equal(t, []string{"openshell-user"}, claims.Realm.Roles)

	_, err = verifier.Verify(ctx, mint("other"))
	require.ErrorContains(t, err, "expected audience")

	rotated, err := rig.Client().Post(identity.IssuerURL+"/keys/rotate?retire=true", "", nil)
	require.NoError(t, err)
	require.NoError(t, rotated.Body.Close())
	second := mint()
	// go-oidc stores the keys that it fetched only after it has returned them, so its next call may still see those before.
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		_, err := verifier.Verify(ctx, second)
		assert.NoError(t, err)
	}, time.Minute, time.Millisecond)
	rig.RequireCount(2, "identity", "op=oidc.jwks")
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		_, err := verifier.Verify(ctx, first)
		assert.ErrorContains(t, err, "failed to verify")
	}, time.Minute, time.Millisecond)

	rig.Do("clock", "advance", "6m")
	_, err = verifier.Verify(ctx, second)
	require.ErrorContains(t, err, "expired")
}
