package gateway

import (
	"bufio"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/gateway/control"
)

func basic(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }

// requireNoSecret checks all that the gateway recorded. The ledger was told of no secret, so it hides none but in Authorization.
func (f *fixture) requireNoSecret() {
	for seq := range f.ledger.Len() {
		entry, err := json.Marshal(f.ledger.Get(seq + 1))
		require.NoError(f.t, err)
		require.NotRegexp(f.t, `ghs_Real|sk-the-model|unknown credential`, string(entry))
	}
}

func TestPlaceholdersAreSwapped(t *testing.T) {
	f := newFixture(t)
	g := f.guest(openPolicy, "github")
	placeholder := g.getenv("GITHUB_TOKEN")
	for sent, want := range map[string]string{
		"Bearer $GITHUB_TOKEN": "Bearer " + realToken, "token $GH_TOKEN": "token " + realToken,
		"Bearer openshell:resolve:env:GITHUB_TOKEN": "Bearer " + realToken,
		basic("x-access-token:" + placeholder):      basic("x-access-token:" + realToken),
	} {
		require.Equal(t, 200, g.do("GET", "https://api.github.com/user", "", "Authorization: "+sent).status)
		assert.Equal(t, want, f.last().header.Get("Authorization"))
		assert.Empty(t, f.last().header["Proxy-Authorization"])
	}
	f.requireNoSecret()
	g.do("GET", "https://api.github.com/user", "", "Authorization: "+basic(placeholder))
	assert.Equal(t, basic(realToken+":"), f.last().header.Get("Authorization"))
	g.do("GET", "https://api.github.com/user", "")
	assert.Empty(t, f.last().header["Authorization"], "no credential is added unasked")
}

func TestCredentialGoesOnlyWhereItBelongs(t *testing.T) {
	f := newFixture(t)
	g := f.guest(openPolicy, "github")
	const api = "https://api.github.com"
	for name, refused := range map[string]reply{
		"another host":   g.do("GET", "https://other.test/", "", bearer),
		"in Basic":       g.do("GET", "https://other.test/", "", "Authorization: "+basic("a:"+g.getenv("GH_TOKEN"))),
		"plain HTTP":     g.do("GET", "http://api.github.com/", "", bearer),
		"plain, on 443":  g.raw("api.github.com:443", "", "GET / HTTP/1.1\nHost: api.github.com\n"+bearer+"\n\n"),
		"another header": g.do("GET", api, "", "User-Agent: $GITHUB_TOKEN"),
		"a path":         g.do("PUT", api+"/contents/$GITHUB_TOKEN", "", bearer),
		"a query":        g.do("POST", api+"/assets?name="+url.QueryEscape(g.getenv("GH_TOKEN")), "", bearer),
		"a body":         g.do("POST", api+"/comments", `{"body":"$GITHUB_TOKEN"}`, bearer),
		"a wider policy": f.guest(strings.Replace(openPolicy, "host: other.test,", "host: other.test, credential_binding: {provider: github},", 1), "github").do("GET", "https://other.test/", "", bearer),
	} {
		assert.Equal(t, 403, refused.status, name)
		assert.Contains(t, refused.body, `{"error":"credential_endpoint_mismatch","message":"the credential of \"github\" `, name)
	}
	for _, foreign := range []string{f.guest(openPolicy, "github").getenv("GITHUB_TOKEN"), "openshell:resolve:env:OTHER"} {
		refused := g.do("GET", api, "", "Authorization: Bearer "+foreign)
		assert.Equal(t, 500, refused.status)
		assert.Contains(t, refused.body, "credential_unavailable")
	}
	assert.Equal(t, 500, f.guest(openPolicy).do("GET", api, "", "Authorization: Bearer openshell:resolve:env:GITHUB_TOKEN").status, "not attached")
	assert.Empty(t, f.arrived())

	const prose = `{"body":"it holds openshell:resolve:env:KEY"}`
	g.do("POST", api+"/comments", prose, bearer)
	assert.Equal(t, prose, f.last().body)
}

func TestGenericCredential(t *testing.T) {
	const policy = `version: 1
network_policies:
  other:
    endpoints:
      - {host: other.test, port: 443, path: /v1/**, protocol: rest, access: full, credential_binding: {provider: own}, request_body_credential_rewrite: true}
      - {host: other.test, port: 443, protocol: rest, access: full}
`
	f := newFixture(t)
	f.provide(control.Provider{Name: "own", Type: control.Generic, Env: []string{"KEY"}, Credential: "a b&c\"d/efg\n"})
	g := f.guest(policy, "own")
	g.do("POST", "https://other.test/v1/$KEY?a=1&key=$KEY", `{"key":"$KEY"}`, "X-Key: $KEY", "Content-Type: application/json")
	assert.Equal(t, "/v1/a%20b&c%22d%2Fefg?a=1&key=a+b%26c%22d%2Fefg", f.last().target)
	assert.Equal(t, `a b&c"d/efg`, f.last().header.Get("X-Key"))
	assert.JSONEq(t, `{"key":"a b&c\"d/efg"}`, f.last().body)

	assert.Equal(t, 403, g.do("GET", "https://other.test/v1/../v2", "", "X-Key: $KEY").status)
	assert.Equal(t, 403, g.do("GET", "https://other.test/v1", "", "Cookie: a=$KEY").status)
	assert.Equal(t, 403, f.guest(openPolicy, "own").do("GET", "https://other.test/v1", "", "X-Key: $KEY").status, "with no binding")
	assert.Len(t, f.arrived(), 1)
}

func TestCredentialFollowsNoRedirect(t *testing.T) {
	f := newFixture(t)
	g := f.guest(openPolicy, "github")
	f.answerWith(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "https://other.test/?token="+url.QueryEscape(realToken), http.StatusTemporaryRedirect)
	})
	moved := g.do("GET", "https://api.github.com/x", "", bearer)
	assert.Equal(t, 307, moved.status)
	assert.Equal(t, "https://other.test/?token="+g.getenv("GITHUB_TOKEN"), moved.header.Get("Location"))
	assert.Equal(t, 403, g.do("GET", moved.header.Get("Location"), "").status)
	assert.Equal(t, 403, g.do("GET", "https://other.test/", "", bearer).status)
	assert.Len(t, f.arrived(), 1)
	f.requireNoSecret()
}

func TestEchoedCredentialsAreHidden(t *testing.T) {
	f := newFixture(t)
	g := f.guest(openPolicy, "github")
	placeholder := g.getenv("GITHUB_TOKEN")
	echo := func(answer http.HandlerFunc) reply {
		f.answerWith(answer)
		return g.do("GET", "https://api.github.com/echo", "", bearer, "Accept-Encoding: br")
	}

	plain := echo(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["X-Echo"], w.Header()["X-"+hex.EncodeToString([]byte(realToken))] = r.Header["Authorization"], []string{"1"}
		fmt.Fprintf(w, "bad %s, %s and ghs_Re", realToken, strings.ReplaceAll(realToken, "/", `\/`))
	})
	assert.Equal(t, "bad "+placeholder+", "+placeholder+" and ghs_Re", plain.body)
	assert.Equal(t, "Bearer "+placeholder, plain.header.Get("X-Echo"))
	assert.NotContains(t, strings.ToLower(fmt.Sprint(plain.header)), hex.EncodeToString([]byte(realToken)))

	assert.Equal(t, placeholder, echo(func(w http.ResponseWriter, _ *http.Request) {
		for _, b := range []byte(realToken) {
			_, _ = w.Write([]byte{b})
			_ = http.NewResponseController(w).Flush()
		}
	}).body, "a byte at a time")

	assert.Equal(t, placeholder, echo(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", r.Header.Get("Accept-Encoding"))
		zipped := gzip.NewWriter(w)
		fmt.Fprint(zipped, realToken)
		_ = zipped.Close()
	}).body, "compressed")

	assert.Equal(t, 502, echo(func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Encoding"] = []string{"identity", "br"}
		fmt.Fprint(w, "opaque")
	}).status, "in an encoding that cannot be searched")

	decoded, err := base64.StdEncoding.DecodeString(echo(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, base64.StdEncoding.EncodeToString([]byte("x-access-token:"+realToken+" and on")))
	}).body)
	require.NoError(t, err)
	assert.Regexp(t, `^x-access-token:\x00+.? and on$`, strings.ToValidUTF8(string(decoded), "?"))
	f.requireNoSecret()
}

func TestRotation(t *testing.T) {
	f := newFixture(t)
	g := f.guest(openPolicy, "github")
	require.NoError(t, f.admin.RotateCredential(t.Context(), "", "github", "ghs_the-next-token"))
	f.answerWith(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, realToken) })
	assert.Equal(t, g.getenv("GITHUB_TOKEN"), g.do("GET", "https://api.github.com/", "", bearer).body, "the old value is still hidden")
	assert.Equal(t, "Bearer ghs_the-next-token", f.last().header.Get("Authorization"))
}

func TestStreamsAreNotBuffered(t *testing.T) {
	f := newFixture(t)
	f.provide(control.Provider{Name: "model", Type: control.OpenAI, Credential: modelKey})
	require.NoError(t, f.admin.SetRoute(t.Context(), "", control.Route{Provider: "model", Model: "m"}))
	g := f.guest(openPolicy, "github")
	events := make(chan string)
	f.answerWith(func(w http.ResponseWriter, _ *http.Request) {
		for event := "first"; event != ""; event = <-events {
			fmt.Fprintf(w, "data: %s\n", event)
			_ = http.NewResponseController(w).Flush()
		}
	})
	for _, address := range []string{"https://api.github.com/", "https://inference.local/v1/chat/completions"} {
		response, err := g.open("POST", address, "{}")
		require.NoError(t, err)
		lines := bufio.NewScanner(response.Body)
		// The server says no more until the client has read the last event, so buffering would hang.
		for _, step := range [][2]string{{"first", modelKey}, {hiddenCredential, ""}} {
			require.True(t, lines.Scan())
			assert.Equal(t, "data: "+step[0], lines.Text())
			events <- step[1]
		}
		assert.False(t, lines.Scan())
		require.NoError(t, response.Body.Close())
	}
}
