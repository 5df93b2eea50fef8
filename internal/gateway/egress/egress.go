// Package egress sends the gateway's requests on, and keeps them from addresses that a sandbox must not reach.
package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/forgerig/forgerig/internal/gateway/policy"
)

// maxTransports bounds the connection pools, of which there is one for each distinct Reach.
const maxTransports = 64

// ErrBlocked marks a request that was not sent because of where it would have gone.
var ErrBlocked = errors.New("blocked address")

// Egress is the gateway's way out. The zero value uses the real network, and has no loopback.
type Egress struct {
	// Upstream, if set, takes every request but those for policy.LoopbackHost, once, and no name is resolved.
	Upstream http.RoundTripper
	// DialLoopback connects to a port of the host's loopback.
	DialLoopback func(ctx context.Context, port int) (net.Conn, error)

	// Proxy, Resolve and Dial default to HTTPS_PROXY and the system's network.
	Proxy   func(*http.Request) (*url.URL, error)
	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)

	mu         sync.Mutex
	transports map[string]*http.Transport
}

// DialLocal connects to a port of this machine's loopback.
func DialLocal(ctx context.Context, port int) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(port))
}

func (e *Egress) roundTrip(r *http.Request, reach policy.Reach) (*http.Response, error) {
	host := r.URL.Hostname()
	if host == policy.LoopbackHost {
		return e.sendToLoopback(r)
	}
	if address, err := netip.ParseAddr(host); err == nil && !reach.Allows(address) {
		return nil, fmt.Errorf("%w: the policy does not allow %s", ErrBlocked, address)
	}
	if e.Upstream != nil {
		return e.Upstream.RoundTrip(unrepeatable(r))
	}
	proxyFor := e.Proxy
	if proxyFor == nil {
		proxyFor = http.ProxyFromEnvironment
	}
	parent, err := proxyFor(r)
	if err != nil {
		return nil, err
	}
	if parent == nil {
		// Pools are kept apart, or a connection that one policy allowed would serve another.
		return e.transport(fmt.Sprint(reach), nil, e.guardedDial(reach)).RoundTrip(r)
	}
	if len(reach.Ranges) > 0 { // the parent resolves the name again, so this is the most that can be checked
		if _, err := e.resolve(r.Context(), host, reach); err != nil {
			return nil, err
		}
	}
	return e.transport("parent", proxyFor, e.dial).RoundTrip(r)
}

// unrepeatable keeps a transport from sending a request again when a connection that it has used before
// breaks. A real server may just have closed an idle one, but a stub breaks one only because it was told to.
func unrepeatable(r *http.Request) *http.Request {
	r.GetBody = nil
	if (r.Body == nil || r.Body == http.NoBody) && slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, r.Method) {
		r.Body = io.NopCloser(strings.NewReader("")) // which the transport finds empty, and does not send
	}
	return r
}

func (e *Egress) sendToLoopback(r *http.Request) (*http.Response, error) {
	if e.DialLoopback == nil {
		return nil, fmt.Errorf("%w: this gateway does not offer its host's loopback", ErrBlocked)
	}
	// Servers on loopback refuse other names, as a guard against DNS rebinding.
	r.URL.Host = "127.0.0.1" + r.URL.Host[len(policy.LoopbackHost):]
	r.Host = r.URL.Host
	return e.transport("loopback", nil, func(ctx context.Context, _, address string) (net.Conn, error) {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return nil, err
		}
		return e.DialLoopback(ctx, int(target.Port()))
	}).RoundTrip(r)
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

func (e *Egress) transport(key string, proxy func(*http.Request) (*url.URL, error), dial dialFunc) *http.Transport {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.transports[key] == nil {
		if e.transports == nil || len(e.transports) >= maxTransports {
			e.closeIdleLocked()
		}
		e.transports[key] = &http.Transport{
			Proxy: proxy, DialContext: dial, ForceAttemptHTTP2: true,
			MaxIdleConnsPerHost: 64, IdleConnTimeout: 90 * time.Second, TLSHandshakeTimeout: 15 * time.Second,
		}
	}
	return e.transports[key]
}

// guardedDial connects to the very addresses that it checked, so a second look-up cannot change them.
func (e *Egress) guardedDial(reach policy.Reach) dialFunc {
	return func(ctx context.Context, network, target string) (net.Conn, error) {
		host, port, _ := net.SplitHostPort(target) // the transport always gives both
		addresses, err := e.resolve(ctx, host, reach)
		for i, address := range addresses {
			patience := 30 * time.Second
			if i < len(addresses)-1 {
				patience = 3 * time.Second
			}
			attempt, cancel := context.WithTimeout(ctx, patience)
			conn, failure := e.dial(attempt, network, net.JoinHostPort(address.Unmap().String(), port))
			cancel()
			if failure == nil {
				return conn, nil
			}
			err = errors.Join(err, failure)
		}
		return nil, err
	}
}

func (e *Egress) resolve(ctx context.Context, host string, reach policy.Reach) ([]netip.Addr, error) {
	lookUp := e.Resolve
	if lookUp == nil {
		lookUp = net.DefaultResolver.LookupNetIP
	}
	addresses, err := lookUp(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(addresses, func(a netip.Addr) bool { return !reach.Allows(a) }); i >= 0 {
		return nil, fmt.Errorf("%w: %s resolves to %s, which the policy does not allow", ErrBlocked, host, addresses[i].Unmap())
	}
	return addresses, nil
}

func (e *Egress) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if e.Dial != nil {
		return e.Dial(ctx, network, address)
	}
	return (&net.Dialer{Timeout: 30 * time.Second}).DialContext(ctx, network, address)
}

// Close releases idle connections.
func (e *Egress) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closeIdleLocked()
}

func (e *Egress) closeIdleLocked() {
	for _, transport := range e.transports {
		transport.CloseIdleConnections()
	}
	e.transports = map[string]*http.Transport{}
}
