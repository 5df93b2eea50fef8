package control

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnExpiredTokenIsReplacedOnce(t *testing.T) {
	var issued, valid atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/.well-known/openid-configuration":
			fmt.Fprintf(w, `{"issuer":"http://%s","token_endpoint":"http://%[1]s/token"}`, r.Host)
		case r.URL.Path == "/token":
			fmt.Fprintf(w, `{"access_token":"%d","expires_in":3600}`, issued.Add(1))
		case r.Header.Get("Authorization") == fmt.Sprint("Bearer ", valid.Load()):
			fmt.Fprint(w, `{}`)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token", error_description="expired"`)
			http.Error(w, `{"message":"the token has expired"}`, http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	client, err := New(Target{URL: server.URL, OIDC: &OIDC{Issuer: server.URL, ClientID: "ci", ClientSecret: "s"}}, nil)
	require.NoError(t, err)
	for _, current := range []int32{1, 1, 2} {
		valid.Store(current)
		_, err := client.Info(t.Context())
		require.NoError(t, err)
		assert.Equal(t, current, issued.Load())
	}
	valid.Store(0)
	_, err = client.Info(t.Context())
	assert.EqualError(t, err, "the token has expired")
	assert.EqualValues(t, 3, issued.Load())
}
