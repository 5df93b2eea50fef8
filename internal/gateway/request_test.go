package gateway

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/gateway/control"
)

const bearer = "Authorization: Bearer $GITHUB_TOKEN"

func TestForwardsThePathThatItMatched(t *testing.T) {
	f := newFixture(t)
	g := f.guest(openPolicy)
	for sent, forwarded := range map[string]string{
		"/keys/../repos//a/./%62;v=1?q=%2F&q=a+b": "/repos/a/b?q=%2F&q=a+b",
		"/a%20b/%c3%a9/{x}/%252e%252e/":           "/a%20b/%C3%A9/%7Bx%7D/%252e%252e/",
		"https://api.github.com/keys/%2e%2e/x?y":  "/x?y",
	} {
		assert.Equal(t, 200, g.raw("api.github.com:443", "api.github.com", "GET "+sent+" HTTP/1.1\nHost: api.github.com\n\n").status, sent)
		assert.Equal(t, forwarded, f.last().target)
		assert.Empty(t, f.last().header["User-Agent"], "GitHub refuses a request without one, and must get to")
	}
}

func TestOddRequestsReachNothing(t *testing.T) {
	f := newFixture(t)
	g := f.guest(openPolicy)
	const host = " HTTP/1.1\nHost: api.github.com\n"
	for head, want := range map[string]string{
		"GET /x/../keys/1" + host:                          "deny-rule",
		"GET //KEYS//1" + host:                             "deny-rule",
		"GET /keys%2F1" + host:                             "encoded-slash",
		"GET /../keys" + host:                              "bad-target",
		"GET /keys#/x" + host:                              "bad-target",
		"GET /x?a#b" + host:                                "bad-target",
		"OPTIONS *" + host:                                 "bad-target",
		"get /x" + host:                                    "bad-target",
		"TRACE /x" + host:                                  "bad-target",
		"CONNECT api.github.com:443" + host:                "bad-target",
		"POST /x?_method=DELETE" + host:                    "override",
		"POST /x" + host + "X-HTTP-Method-Override: PUT\n": "override",
		"GET /x" + host + "X_Original_URL: /keys\n":        "override",
		"GET /x HTTP/1.1\nHost: other.test\n":              "host-mismatch",
		"GET /x HTTP/1.1\nHost: api.github.com:8443\n":     "host-mismatch",
		"GET /x HTTP/1.0\n":                                "host-mismatch",
		"GET https://other.test/x" + host:                  "host-mismatch",
		"POST /x" + host + "Content-Length: 99999999\n":    "too-large",
	} {
		before := f.ledger.Len()
		assert.GreaterOrEqual(t, g.raw("api.github.com:443", "api.github.com", head+"\n").status, 400, head)
		if assert.Equal(t, before+1, f.ledger.Len(), head) {
			assert.Equal(t, want, f.ledger.Get(before+1).Rule, head)
		}
	}
	assert.Empty(t, f.arrived())
}

func TestTheTunnelDecidesTheHost(t *testing.T) {
	f := newFixture(t)
	g := f.guest(openPolicy, "github")
	assert.Equal(t, 403, g.raw("other.test:443", "api.github.com", "GET /keys HTTP/1.1\nHost: api.github.com\n"+bearer+"\n\n").status)
	assert.Equal(t, 400, g.raw("other.teſt:443", "", "").status)
	assert.Empty(t, f.arrived())
	assert.Equal(t, 200, g.raw("API.GitHub.com.:443", "other.test", "GET /x HTTP/1.1\nHost: api.github.COM:443\n\n").status)
	assert.Equal(t, "api.github.com", f.last().host)
}

func TestDenialBodies(t *testing.T) {
	f := newFixture(t)
	g := f.guest(openPolicy)
	refused := g.raw("example.test:443", "", "")
	assert.Equal(t, 403, refused.status)
	assert.JSONEq(t, `{"error":"policy_denied","detail":"CONNECT example.test:443 not permitted by policy"}`, refused.body)

	refused = g.do("DELETE", "https://api.github.com/keys/1", "")
	assert.Equal(t, 403, refused.status)
	assert.Equal(t, "github", refused.header.Get("X-OpenShell-Policy"))
	const request = `"layer":"l7","method":"DELETE","path":"/keys/1","host":"api.github.com","port":443,"binary":""`
	assert.JSONEq(t, `{"error":"policy_denied","detail":"DELETE /keys/1 blocked by deny rule","policy":"github","rule":"DELETE /keys/1","protocol":"rest",`+
		request+`,"rule_missing":{"type":"rest_allow",`+request+`},"next_steps":[]}`, refused.body)
	assert.Equal(t, `DELETE /keys/1 matches the deny rule "* /keys/**" of "github"`, f.ledger.Get(2).Hint)
}

func TestBudgetHoldsUnderConcurrency(t *testing.T) {
	const policy = `version: 1
network_policies:
  github:
    endpoints:
      - {host: api.github.com, port: 443, protocol: rest, rules: [{allow: {method: POST, path: /comments, max_calls: 3}}]}
`
	f := newFixture(t)
	guests := []*guest{f.guest(policy, "github"), f.guest(policy, "github")}
	assert.Equal(t, 403, guests[0].do("POST", "https://api.github.com/comments", "$GITHUB_TOKEN").status, "a refused call costs nothing")
	var passed [2]atomic.Int32
	var calls sync.WaitGroup
	for i := range 60 {
		calls.Go(func() {
			if guests[i%2].raw("api.github.com:443", "api.github.com", "POST /comments HTTP/1.1\nHost: api.github.com\n\n").status == http.StatusOK {
				passed[i%2].Add(1)
			}
		})
	}
	calls.Wait()
	assert.EqualValues(t, []int32{3, 3}, []int32{passed[0].Load(), passed[1].Load()}, "each sandbox has its own")
	assert.Len(t, f.arrived(), 6)
}

func TestProxyNeedsItsOwnSandboxsToken(t *testing.T) {
	f := newFixture(t)
	g, other := f.guest(openPolicy), f.guest(openPolicy)
	for _, token := range []string{"", adminToken, other.access.Token} {
		g.access.Token = token
		assert.Equal(t, 407, g.raw("api.github.com:443", "", "").status)
	}
	_, err := f.client(other.access.Token).Providers(t.Context(), "")
	assert.Equal(t, 401, control.StatusOf(err), "nor does that token open the control API")
}

func TestDeletingASandboxEndsItsRequests(t *testing.T) {
	f := newFixture(t)
	g := f.guest(openPolicy)
	f.answerWith(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	response, err := g.open("GET", "https://api.github.com/stream", "")
	require.NoError(t, err)
	defer response.Body.Close()
	require.NoError(t, f.admin.DeleteSandbox(t.Context(), "", g.name))
	_, err = io.ReadAll(response.Body)
	require.Error(t, err)
	assert.Contains(t, g.do("GET", "https://api.github.com/again", "").body, "the sandbox has ended", "on the tunnel that is still open")
	assert.Len(t, f.arrived(), 1)
}

func TestUpstreamFailuresAreNotHidden(t *testing.T) {
	f := newFixture(t)
	g := f.guest(openPolicy)
	f.answerWith(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	lost := g.do("POST", "https://api.github.com/comments", "{}")
	assert.Equal(t, 502, lost.status)
	assert.JSONEq(t, `{"error":"upstream_unreachable","detail":"no answer from api.github.com"}`, lost.body)
	assert.Len(t, f.arrived(), 1)

	f.answerWith(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "half")
	})
	response, err := g.open("GET", "https://api.github.com/x", "")
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	assert.Equal(t, "half", string(body))
	assert.Error(t, err)
}

func TestHostLoopback(t *testing.T) {
	var got atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { got.Store(r.Host + " " + r.Header.Get("Authorization")) }))
	defer server.Close()
	portOf := func(address string) string {
		u, _ := url.Parse(address)
		return u.Port()
	}
	policyFor := func(port string) string {
		return "version: 1\nnetwork_policies:\n  tools:\n    endpoints:\n      - {host: host.openshell.internal, port: " + port +
			", path: /mcp, protocol: mcp, access: full, credential_binding: {provider: tools}}\n"
	}
	start := func(adjust ...func(*Config)) *fixture {
		f := newFixture(t, adjust...)
		f.provide(control.Provider{Name: "tools", Type: control.Generic, Env: []string{"TOOLS"}, Credential: "the-tools-token"})
		return f
	}
	ping := func(g *guest, host, port string) reply {
		return g.do("POST", "http://"+net.JoinHostPort(host, port)+"/mcp", `{"method":"ping"}`, "Authorization: Bearer $TOOLS")
	}
	const name = "host.openshell.internal"
	port, f := portOf(server.URL), start()

	assert.Equal(t, 403, ping(f.guest(openPolicy, "tools"), name, port).status, "the policy does not name it")
	assert.Equal(t, 403, ping(f.guest(policyFor(port), "tools"), "127.0.0.1", port).status, "by address")
	assert.Contains(t, ping(f.guest(policyFor(portOf(f.url)), "tools"), name, portOf(f.url)).body, "the gateway's own")
	managed := start(func(c *Config) { c.DialLoopback = nil })
	assert.Contains(t, ping(managed.guest(policyFor(port), "tools"), name, port).body, "ssrf_denied")
	assert.Nil(t, got.Load())

	assert.Equal(t, 200, ping(f.guest(policyFor(port), "tools"), name, port).status)
	assert.Equal(t, strings.TrimPrefix(server.URL, "http://")+" Bearer the-tools-token", got.Load())
}

func BenchmarkRequest(b *testing.B) {
	f := newFixture(b)
	g := f.guest(openPolicy, "github")
	for b.Loop() {
		g.do("GET", "https://api.github.com/repos/a/b", "", bearer)
	}
}
