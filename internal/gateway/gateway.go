// Package gateway is the policy proxy between sandboxes and the outside, and the control API that sets it up.
package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/forgerig/forgerig/certgen"
	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/egress"
	"github.com/forgerig/forgerig/internal/proxy"
	"github.com/forgerig/forgerig/ledger"
)

// Config sets up a Gateway. It needs Token, OIDC or both.
type Config struct {
	// Token makes whoever has it a platform admin.
	Token string
	// OIDC, if set, also admits callers with a token from that issuer.
	OIDC *OIDC
	// CA signs the certificates that sandboxes see. If it is nil, the gateway makes one.
	CA *certgen.CA
	// Upstream takes the requests that are allowed. If it is nil, they go to the real network,
	// honouring HTTPS_PROXY and the system's trust.
	Upstream http.RoundTripper
	// Hermetic tells clients that Upstream leads to stubs and nowhere else.
	Hermetic bool
	// DialLoopback serves host.openshell.internal. If it is nil, that name is refused.
	// egress.DialLocal is the usual value.
	DialLoopback func(ctx context.Context, port int) (net.Conn, error)
	// Now is the clock for tokens and sandboxes. It is time.Now if nil.
	Now func() time.Time
	// Sink, if set, records each request of each sandbox. It never sees a real credential.
	Sink ledger.Sink
}

// Gateway keeps its state in memory. It is safe for concurrent use.
type Gateway struct {
	config   Config
	server   *proxy.Server
	egress   *egress.Egress
	verifier *verifier // nil without OIDC
	// ownPorts holds the ports that the gateway listens on, which no policy opens.
	ownPorts sync.Map

	mu         sync.RWMutex
	workspaces map[string]*workspace
}

// New returns a gateway with the default workspace and no listeners.
func New(config Config) (*Gateway, error) {
	if config.Token == "" && config.OIDC == nil {
		return nil, errors.New("a gateway needs a token or an OIDC issuer")
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	if config.Sink == nil {
		config.Sink = Log{Logger: slog.New(slog.DiscardHandler)}
	}
	g := &Gateway{
		config: config, egress: &egress.Egress{Upstream: config.Upstream},
		workspaces: map[string]*workspace{control.DefaultWorkspace: newWorkspace(control.DefaultWorkspace)},
	}
	if config.DialLoopback != nil {
		g.egress.DialLoopback = g.dialLoopback
	}
	var err error
	if config.OIDC != nil {
		if g.verifier, err = newVerifier(config); err != nil {
			return nil, err
		}
	}
	if config.CA == nil {
		if g.config.CA, err = certgen.NewCA(); err != nil {
			return nil, err
		}
	}
	g.server = proxy.New(proxy.Config{CA: g.config.CA, HandshakeFailed: g.handshakeFailed})
	return g, nil
}

// ServeControl serves the control API on l until Close, and returns at once. Sandboxes reach the
// proxy through it. For HTTPS, pass a TLS listener.
func (g *Gateway) ServeControl(l net.Listener) {
	if address, ok := l.Addr().(*net.TCPAddr); ok {
		g.ownPorts.Store(address.Port, true)
	}
	g.server.Serve(l, g.controlHandler())
}

func (g *Gateway) dialLoopback(ctx context.Context, port int) (net.Conn, error) {
	if _, own := g.ownPorts.Load(port); own {
		return nil, fmt.Errorf("%w: port %d is the gateway's own", egress.ErrBlocked, port)
	}
	return g.config.DialLoopback(ctx, port)
}

// Close ends every listener and request, and waits for them.
func (g *Gateway) Close() error {
	defer g.egress.Close()
	return g.server.Close()
}

// Local is a gateway inside the calling process, with a client that is its platform admin.
type Local struct {
	Client  *control.Client
	gateway *Gateway
}

// StartLocal starts a gateway on a free loopback port. Token and DialLoopback have defaults.
func StartLocal(config Config) (*Local, error) {
	if config.Token == "" {
		config.Token = rand.Text()
	}
	if config.DialLoopback == nil {
		config.DialLoopback = egress.DialLocal
	}
	g, err := New(config)
	if err != nil {
		return nil, err
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(err, g.Close())
	}
	g.ServeControl(l)
	client, err := control.New(control.Target{URL: "http://" + l.Addr().String(), Token: config.Token}, nil)
	if err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return &Local{Client: client, gateway: g}, nil
}

// Close stops the gateway.
func (l *Local) Close() error {
	l.Client.Close()
	return l.gateway.Close()
}
