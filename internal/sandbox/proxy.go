package sandbox

import (
	"context"
	"io"
	"net"
	"net/url"
	"sync"

	"github.com/forgerig/forgerig/internal/relay"
)

// ProxyPort is where a sandbox with a loopback of its own finds the gateway.
const ProxyPort = 3128

// Proxy says how the command reaches the gateway.
type Proxy struct {
	// Dial opens a connection to the gateway's proxy. Relay offers it on a listener.
	Dial func(ctx context.Context) (io.ReadWriteCloser, error)
	// Programs holds the paths that the policy lists. If there are any, Callers works in Dial.
	Programs []string
	// Token is this sandbox's password for the proxy.
	Token string
	// CA is the PEM certificate that the command must trust.
	CA []byte
}

// Environ returns the variables that send clients to the proxy, given its host:port and the
// CA's file as the command sees them.
func (p Proxy) Environ(address, caFile string) []string {
	proxyURL := url.URL{Scheme: "http", User: url.UserPassword("sandbox", p.Token), Host: address}
	env := []string{"NODE_USE_ENV_PROXY=1", "GODEBUG=x509sslcertoverrideplatform=1"}
	set := func(value string, names ...string) {
		for _, name := range names {
			env = append(env, name+"="+value)
		}
	}
	set(proxyURL.String(), "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY")
	set("127.0.0.1,localhost,::1", "NO_PROXY", "no_proxy")
	set(caFile, "SSL_CERT_FILE", "GIT_SSL_CAINFO", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "DENO_CERT")
	return env
}

// Relay joins each connection that l accepts to one from Dial. The function that it returns
// closes l and the connections, and gives the first error from Dial.
func (p Proxy) Relay(l net.Listener) (stop func() error) {
	// Not the run's context: a command that is told to stop still has its network while it does.
	ctx, cancel := context.WithCancel(context.Background())
	dial, failure := p.watch()
	var serving sync.WaitGroup
	serving.Go(func() { relay.Serve(ctx, l, dial) })
	return func() error {
		cancel()
		serving.Wait()
		return failure()
	}
}

// watch returns Dial, and a function that gives its first error so far.
func (p Proxy) watch() (relay.Dial, func() error) {
	failed, fail := context.WithCancelCause(context.Background())
	return func(ctx context.Context) (io.ReadWriteCloser, error) {
		conn, err := p.Dial(ctx)
		if err != nil && ctx.Err() == nil {
			fail(err)
		}
		return conn, err
	}, func() error { return context.Cause(failed) }
}
