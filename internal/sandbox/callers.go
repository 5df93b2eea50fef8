package sandbox

import (
	"context"
	"io"
	"net"
	"path/filepath"
	"slices"

	"github.com/forgerig/forgerig/internal/proctree"
	"github.com/forgerig/forgerig/internal/relay"
)

type callersKey struct{}

// Callers returns the executable for which Proxy.Dial is called, and then its ancestors in the sandbox.
func Callers(ctx context.Context) []string {
	callers, _ := ctx.Value(callersKey{}).([]string)
	return callers
}

// WithCallers returns a context for which Callers gives these.
func WithCallers(ctx context.Context, callers []string) context.Context {
	return context.WithValue(ctx, callersKey{}, callers)
}

// IdentifyCallers makes Callers work in a dial that relays for the descendants of root. A caller
// also goes by each of the named paths that is a link to it. With none named, nobody needs to know.
func IdentifyCallers(dial relay.Dial, named []string, root func() int) relay.Dial {
	if len(named) == 0 {
		return dial
	}
	return func(ctx context.Context) (io.ReadWriteCloser, error) {
		conn := relay.Accepted(ctx)
		client, _ := conn.RemoteAddr().(*net.TCPAddr)
		server, _ := conn.LocalAddr().(*net.TCPAddr)
		callers := proctree.Dialers(root(), client.AddrPort(), server.AddrPort())
		for _, path := range named {
			if target, err := filepath.EvalSymlinks(path); err == nil && target != path && slices.Contains(callers, target) {
				callers = append(callers, path)
			}
		}
		return dial(WithCallers(ctx, callers))
	}
}
