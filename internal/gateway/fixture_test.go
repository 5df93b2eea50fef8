package gateway

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/certgen"
	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/egress"
	"github.com/forgerig/forgerig/internal/proxy"
	sandboxes "github.com/forgerig/forgerig/internal/sandbox"
	"github.com/forgerig/forgerig/ledger"
)

const (
	adminToken = "the-admin-token"
	realToken  = "ghs_Real+Token/0123456789"
	modelKey   = "sk-the-model-key-0123456789"
)

const openPolicy = `version: 1
network_policies:
  github:
    endpoints:
      - {host: api.github.com, ports: [443, 80], protocol: rest, access: full, deny_rules: [{method: "*", path: /keys/**}]}
  other:
    endpoints:
      - {host: other.test, port: 443, protocol: rest, access: full}
`

// arrival is a request as the outside world got it.
type arrival struct {
	method, host, target, body string
	header                     http.Header
}

// fixture is a gateway whose outside world is one server on loopback, which answers for every name.
type fixture struct {
	t      testing.TB
	url    string
	admin  *control.Client
	ledger *ledger.Ledger

	mu       sync.Mutex
	arrivals []arrival
	answer   http.HandlerFunc
	count    int
}

func listen(t testing.TB) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func newFixture(t testing.TB, adjust ...func(*Config)) *fixture {
	f := &fixture{t: t, ledger: ledger.New(nil)}
	f.answerWith(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"choices":[]}`) })
	ca, err := certgen.NewCA()
	require.NoError(t, err)
	outside, door := proxy.New(proxy.Config{CA: ca}), listen(t)
	outside.ServeTLS(door, http.HandlerFunc(f.serveOutside))
	upstream := &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: ca.Pool()}, MaxIdleConnsPerHost: 64,
		DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", door.Addr().String()) },
	}
	config := Config{Token: adminToken, Upstream: upstream, Sink: f.ledger, DialLoopback: egress.DialLocal}
	for _, change := range adjust {
		change(&config)
	}
	g, err := New(config)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = g.Close(), outside.Close() })
	l := listen(t)
	g.ServeControl(l)
	f.url = "http://" + l.Addr().String()
	f.admin = f.client(adminToken)
	f.provide(control.Provider{Name: "github", Type: control.GitHub, Credential: realToken})
	return f
}

func (f *fixture) client(token string) *control.Client {
	client, err := control.New(control.Target{URL: f.url, Token: token}, nil)
	require.NoError(f.t, err)
	f.t.Cleanup(client.Close)
	return client
}

func (f *fixture) provide(p control.Provider) {
	f.t.Helper()
	require.NoError(f.t, f.admin.CreateProvider(f.t.Context(), "", p))
}

func (f *fixture) answerWith(answer http.HandlerFunc) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.answer = answer
}

func (f *fixture) serveOutside(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	f.mu.Lock()
	f.arrivals = append(f.arrivals, arrival{r.Method, r.Host, r.RequestURI, string(body), r.Header})
	answer := f.answer
	f.mu.Unlock()
	answer(w, r)
}

func (f *fixture) arrived() []arrival {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.arrivals)
}

func (f *fixture) last() arrival {
	f.t.Helper()
	all := f.arrived()
	require.NotEmpty(f.t, all)
	return all[len(all)-1]
}

// guest is a program in a sandbox.
type guest struct {
	t           testing.TB
	name, relay string
	access      *control.Access
	roots       *x509.CertPool
	transport   *http.Transport
}

func (f *fixture) guest(policy string, providers ...string) *guest {
	f.t.Helper()
	f.count++
	name := fmt.Sprint("box-", f.count)
	created, err := f.admin.CreateSandbox(f.t.Context(), "", control.SandboxRequest{Name: name, Policy: policy, Providers: providers})
	require.NoError(f.t, err)
	l := listen(f.t)
	stop := sandboxes.Proxy{Dial: func(ctx context.Context) (io.ReadWriteCloser, error) { return f.admin.DialProxy(ctx, "", name) }}.Relay(l)
	f.t.Cleanup(func() { _ = stop() })
	g := &guest{t: f.t, name: name, relay: l.Addr().String(), access: created.Access, roots: x509.NewCertPool()}
	require.True(f.t, g.roots.AppendCertsFromPEM([]byte(created.Access.CA)))
	g.transport = &http.Transport{
		Proxy:           http.ProxyURL(&url.URL{Scheme: "http", Host: g.relay, User: url.UserPassword("sandbox", g.access.Token)}),
		TLSClientConfig: &tls.Config{RootCAs: g.roots}, ForceAttemptHTTP2: true,
	}
	return g
}

func (g *guest) getenv(name string) string {
	for _, variable := range g.access.Env {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// open expands $NAME in all its arguments. Each header is "Name: value".
func (g *guest) open(method, address, body string, header ...string) (*http.Response, error) {
	expand := func(text string) string { return os.Expand(text, g.getenv) }
	r, err := http.NewRequestWithContext(g.t.Context(), method, expand(address), strings.NewReader(expand(body)))
	if err != nil {
		return nil, err
	}
	for _, field := range header {
		name, value, _ := strings.Cut(field, ": ")
		r.Header.Add(name, expand(value))
	}
	return g.transport.RoundTrip(r)
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (g *guest) read(response *http.Response, err error) reply {
	g.t.Helper()
	require.NoError(g.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(g.t, err)
	return reply{response.StatusCode, response.Header, string(body)}
}

func (g *guest) do(method, address, body string, header ...string) reply {
	g.t.Helper()
	return g.read(g.open(method, address, body, header...))
}

// raw sends bytes that no client library would, through a tunnel to target. An empty serverName sends them with no TLS.
func (g *guest) raw(target, serverName, request string) reply {
	g.t.Helper()
	conn, err := net.Dial("tcp", g.relay)
	require.NoError(g.t, err)
	defer conn.Close()
	connect := &http.Request{Method: http.MethodConnect, Header: http.Header{}}
	connect.SetBasicAuth("sandbox", g.access.Token)
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\nProxy-Authorization: %s\r\n\r\n", target, connect.Header.Get("Authorization"))
	if response, err := http.ReadResponse(bufio.NewReader(conn), connect); err != nil || response.StatusCode != http.StatusOK {
		return g.read(response, err)
	}
	if serverName != "" {
		conn = tls.Client(conn, &tls.Config{RootCAs: g.roots, ServerName: serverName})
	}
	_, err = io.WriteString(conn, strings.ReplaceAll(os.Expand(request, g.getenv), "\n", "\r\n"))
	require.NoError(g.t, err)
	return g.read(http.ReadResponse(bufio.NewReader(conn), nil))
}
