package backend

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/internal/relay"
	"github.com/forgerig/forgerig/internal/sandbox"
	"github.com/forgerig/forgerig/internal/seal"
)

// Sealed is the backend that gives each child Linux namespaces of its own. There, every name leads
// to the front door, the system trusts the run's CA alone, and nothing outside can be reached.
type Sealed struct{ Process }

// Name implements Backend.
func (Sealed) Name() string { return "sealed" }

// Open implements Backend.
func (Sealed) Open(context.Context) (json.RawMessage, error) {
	if err := seal.Probe(); err != nil {
		return nil, fmt.Errorf("cannot seal here: %w", err)
	}
	return nil, nil
}

// Launch implements Backend.
func (Sealed) Launch(cmd *exec.Cmd, world *fixtures.World, dir string) error {
	keys, err := harness.SharedKeys()
	if err != nil {
		return err
	}
	ports := map[int]relay.Dial{}
	for _, port := range world.HostPorts {
		ports[port] = relay.To("tcp", fmt.Sprintf("127.0.0.1:%d", port), fmt.Sprintf("[::1]:%d", port))
	}
	return seal.Start(cmd, seal.Config{Capture: true, Trust: keys.CA.CertPEM(), Ports: ports, Scratch: dir})
}

// Start implements Backend.
func (Sealed) Start(config harness.Config, _ json.RawMessage) (*harness.Rig, error) {
	config.Sealed, config.Sandbox = true, sandbox.Namespace
	return harness.Start(config)
}
