package backend

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/internal/relay"
	"github.com/forgerig/forgerig/internal/sandbox"
	"github.com/forgerig/forgerig/internal/seal"
)

// manyFiles is the number from which writing files to a disk and removing them is most of a run.
// With fewer, the work folder stays on the disk, where a program's own large files cost no memory.
const manyFiles = 500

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
func (Sealed) Launch(cmd *exec.Cmd, launch Launch, dir string) error {
	keys, err := harness.SharedKeys()
	if err != nil {
		return err
	}
	ports := map[int]relay.Dial{}
	for _, port := range launch.World.HostPorts {
		ports[port] = relay.To("tcp", fmt.Sprintf("127.0.0.1:%d", port), fmt.Sprintf("[::1]:%d", port))
	}
	config := seal.Config{Capture: true, Trust: keys.CA.CertPEM(), Ports: ports, Scratch: dir}
	if launch.Files > manyFiles {
		config.InMemory = filepath.Join(dir, workFolder)
	}
	return seal.Start(cmd, config)
}

// Start implements Backend.
func (Sealed) Start(config harness.Config, _ json.RawMessage) (*harness.Rig, error) {
	config.Sealed, config.Sandbox = true, sandbox.Namespace
	return harness.Start(config)
}
