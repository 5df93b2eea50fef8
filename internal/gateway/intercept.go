package gateway

import (
	"cmp"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/internal/gateway/policy"
	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/ledger"
)

// destination is where a sandbox asked to be connected. Nothing inside a tunnel can change it.
type destination struct {
	host string
	port int
}

var hostCharacters = regexp.MustCompile(`^[\w.:-]+$`)

func parseDestination(authority string, secure bool) (destination, bool) {
	u := url.URL{Host: authority}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), defaultPort(secure)), 10, 16)
	// Only ASCII: the transport would turn other characters into another name than the policy saw.
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	return destination{host, int(port)}, err == nil && hostCharacters.MatchString(u.Hostname())
}

func defaultPort(secure bool) string {
	if secure {
		return "443"
	}
	return "80"
}

func (d destination) String() string { return net.JoinHostPort(d.host, strconv.Itoa(d.port)) }

func (d destination) url(secure bool) *url.URL {
	u := &url.URL{Scheme: "http", Host: strings.TrimSuffix(d.String(), ":"+defaultPort(secure))}
	if secure {
		u.Scheme = "https"
	}
	return u
}

// connection is one that a program in a sandbox has opened to the proxy.
type connection struct {
	gateway *Gateway
	sandbox *sandbox
	// programs is what the sandbox's runner says of the program: its executable, and then its ancestors'.
	programs []string
}

// ServeHTTP takes CONNECT requests, and plain requests in proxy form.
func (c connection) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g := c.gateway
	if !c.sandbox.admits(r) {
		// Not recorded: some clients send their password only after this challenge.
		w.Header().Set("Proxy-Authenticate", `Basic realm="forgerig gateway"`)
		httpkit.WriteJSON(w, http.StatusProxyAuthRequired, denial{Error: "proxy_authentication_required", Detail: "the proxy needs the token of this sandbox"})
		return
	}
	secure := r.URL.Scheme == "https"
	to, valid := parseDestination(r.URL.Host, secure)
	switch {
	case !valid || r.Method != http.MethodConnect && r.URL.Scheme != "http" && !secure:
		g.refuseConnection(w, r, to, policy.Refuse(http.StatusBadRequest, policy.CodeBadTarget, "bad-target", "a proxy request must name a host, by CONNECT or in an http URL"))
	case r.Method != http.MethodConnect:
		c.serveRequest(w, r, to, secure)
	default:
		if refusal := c.connect(to); refusal != nil {
			g.refuseConnection(w, r, to, refusal)
			return
		}
		// An error here means that the client has left.
		_ = g.server.Intercept(w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			c.serveRequest(w, r, to, r.TLS != nil)
		}))
	}
}

// admits keeps out other processes of the runner's host, which may be able to reach its relay.
func (s *sandbox) admits(r *http.Request) bool {
	_, token, _ := (&http.Request{Header: http.Header{"Authorization": r.Header["Proxy-Authorization"]}}).BasicAuth()
	return subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) == 1
}

func (c connection) connect(to destination) *policy.Refusal {
	if to == (destination{policy.InferenceHost, 443}) {
		return nil
	}
	refusal := c.sandbox.policy.Connect(&policy.Request{Host: to.host, Port: to.port, Programs: c.programs})
	if refusal != nil && to.host == policy.InferenceHost {
		refusal.Hint = "the model is at https://" + policy.InferenceHost + ", on port 443"
	}
	return refusal
}

func (g *Gateway) refuseConnection(w http.ResponseWriter, r *http.Request, to destination, refusal *policy.Refusal) {
	x := ledger.Begin(g.config.Sink, w, ledger.Entry{Call: ledger.Call{Service: ledger.Gateway, Method: r.Method, Host: to.host}})
	defer x.Finish()
	writeRefusal(x, r, &policy.Request{}, refusal)
}

func (g *Gateway) handshakeFailed(host string, err error) {
	g.record(ledger.Entry{
		Call: ledger.Call{Service: ledger.Gateway, Method: http.MethodConnect, Host: host},
		Note: ledger.Note{Rule: "tls-handshake", Hint: fmt.Sprintf("the client gave up on TLS (%v); it must trust the certificate in SSL_CERT_FILE", err)},
	})
}

// record adds an entry that is already complete.
func (g *Gateway) record(e ledger.Entry) {
	g.config.Sink.Begin(&e)
	g.config.Sink.Finish(&e)
}
