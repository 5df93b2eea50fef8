package harness

import (
	"net"

	"github.com/forgerig/forgerig/internal/gateway"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/inference"
)

// Site is where a rig's model stub and gateway run. The default is the rig's own process, and the
// docker backend has another. Each method also returns the function that stops what it started.
type Site interface {
	Inference(config stubs.Config, links inference.Links) (ModelStub, func() error, error)
	// Gateway serves a gateway's control API on l. Its Upstream leads to the proxy at frontDoor.
	Gateway(config gateway.Config, l net.Listener, frontDoor string) (func() error, error)
}

// ModelStub is the model stub, wherever it runs.
type ModelStub interface {
	stubs.Service
	// Unused returns a finding for each turn that never fired.
	Unused() []ledger.Finding
}

type inProcess struct{}

func (inProcess) Inference(config stubs.Config, links inference.Links) (ModelStub, func() error, error) {
	stub, err := inference.New(config, links)
	return stub, func() error { return nil }, err
}

func (inProcess) Gateway(config gateway.Config, l net.Listener, _ string) (func() error, error) {
	g, err := gateway.New(config)
	if err != nil {
		return nil, err
	}
	g.ServeControl(l)
	return g.Close, nil
}
