package container

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/forgerig/forgerig/certgen"
	"github.com/forgerig/forgerig/internal/gateway"
	"github.com/forgerig/forgerig/internal/gateway/egress"
	"github.com/forgerig/forgerig/internal/relay"
	"github.com/forgerig/forgerig/internal/tunnel"
)

const (
	startGateway tunnel.Func[gatewaySetup, tunnel.None] = "start"
	// dialLoopback connects to a port of the host, if the rig allows it, and names the stream that leads there.
	dialLoopback tunnel.Func[int, string] = "dial"
)

const (
	streamControl   = "control"
	streamFrontDoor = "front-door"
)

type gatewaySetup struct {
	Token    string
	CA       []byte // with its key
	Hermetic bool
}

// Gateway implements harness.Site.
func (s shared) Gateway(config gateway.Config, l net.Listener, frontDoor string) (func() error, error) {
	ca, err := config.CA.MarshalText()
	if err != nil {
		return nil, err
	}
	t, err := s.connect(roleGateway, config.Now)
	if err != nil {
		return nil, err
	}
	serveSink(t, config.Sink)
	offerLoopback(t, config.DialLoopback)
	go relay.Serve(t.Context(), t.Listen(streamFrontDoor), relay.To("tcp", frontDoor))
	if _, err := startGateway.Call(t, gatewaySetup{config.Token, ca, config.Hermetic}); err != nil {
		return nil, errors.Join(fmt.Errorf("start the gateway in its container: %w", err), t.Close())
	}
	go relay.Serve(t.Context(), l, t.Dialer(streamControl))
	return t.Close, nil
}

func offerLoopback(t *tunnel.Tunnel, dial func(context.Context, int) (net.Conn, error)) {
	var dialled atomic.Int64
	dialLoopback.Handle(t, func(port int) (string, error) {
		conn, err := dial(t.Context(), port)
		if err != nil {
			return "", err
		}
		name := fmt.Sprint("loopback ", dialled.Add(1))
		stream, err := t.Open(name)
		if err != nil {
			return "", errors.Join(err, conn.Close())
		}
		go relay.Join(t.Context(), stream, conn)
		return name, nil
	})
}

// serveGateway is one rig's gateway, in the container.
func serveGateway(rig *tunnel.Tunnel) {
	startGateway.Handle(rig, func(setup gatewaySetup) (tunnel.None, error) {
		var ca certgen.CA
		if err := ca.UnmarshalText(setup.CA); err != nil {
			return false, err
		}
		upstream := &http.Transport{
			Proxy:               http.ProxyURL(&url.URL{Scheme: "http", Host: streamFrontDoor}),
			DialContext:         func(context.Context, string, string) (net.Conn, error) { return rig.Open(streamFrontDoor) },
			TLSClientConfig:     &tls.Config{RootCAs: ca.Pool(), CurvePreferences: []tls.CurveID{tls.X25519}},
			MaxIdleConnsPerHost: 64,
		}
		g, err := gateway.New(gateway.Config{
			Token: setup.Token, CA: &ca, Hermetic: setup.Hermetic, Now: rigClock(rig), Sink: &remoteSink{rig: rig}, Upstream: upstream,
			DialLoopback: func(_ context.Context, port int) (net.Conn, error) { return reachLoopback(rig, port) },
		})
		if err != nil {
			return false, err
		}
		g.ServeControl(rig.Listen(streamControl))
		context.AfterFunc(rig.Context(), func() { _ = g.Close() })
		return true, nil
	})
}

func reachLoopback(rig *tunnel.Tunnel, port int) (net.Conn, error) {
	name, err := dialLoopback.Call(rig, port)
	if err == nil {
		return rig.Listen(name).Accept()
	}
	// An error crosses the tunnel as text, and the gateway answers this one in its own way.
	if detail, blocked := strings.CutPrefix(err.Error(), egress.ErrBlocked.Error()); blocked {
		err = fmt.Errorf("%w%s", egress.ErrBlocked, detail)
	}
	return nil, err
}
