package harness

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/gateway"
	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/egress"
)

// startGateway starts the gateway of a live run, with the front door as its whole outside world.
func (r *Rig) startGateway() error {
	l, err := r.listenLoopback()
	if err != nil {
		return err
	}
	stop, err := r.config.Site.Gateway(gateway.Config{
		Token: r.controlToken, CA: r.config.Keys.CA, Now: r.clock.Now, Sink: r.ledger,
		Upstream: r.client.Transport, Hermetic: true, DialLoopback: r.dialForSandbox,
	}, l, strings.TrimPrefix(r.ProxyURL, "http://"))
	if err != nil {
		return err
	}
	r.onClose(stop)
	r.vars = append(r.vars, control.EnvURL+"=http://"+l.Addr().String())
	return nil
}

// dialForSandbox keeps the rig's own ports closed, even to a policy that names them.
func (r *Rig) dialForSandbox(ctx context.Context, port int) (net.Conn, error) {
	if slices.Contains(r.ownAddresses, fmt.Sprintf("127.0.0.1:%d", port)) {
		return nil, fmt.Errorf("%w: that port is the rig's own", egress.ErrBlocked)
	}
	return egress.DialLocal(ctx, port)
}
