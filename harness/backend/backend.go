// Package backend runs a piece of work in a child process that has a rig of its own.
// A Backend decides how that child is isolated.
package backend

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/internal/suggest"
)

// Backend is one way to run a scenario. Open, Prepare and Close run in the parent, and Start in the child.
type Backend interface {
	Name() string
	// Open checks that the backend works here, and sets up what a run's children share.
	Open(ctx context.Context) error
	// Prepare adjusts a child's command before it starts. The data is handed to Start.
	Prepare(ctx context.Context, cmd *exec.Cmd, world *fixtures.World) (data json.RawMessage, err error)
	// Start starts the child's rig.
	Start(config harness.Config, data json.RawMessage) (*harness.Rig, error)
	// Close removes what Open set up.
	Close() error
}

// Process is the backend that isolates nothing: programs reach the rig through their proxy variables.
type Process struct{}

// Name implements Backend.
func (Process) Name() string { return "process" }

// Open implements Backend.
func (Process) Open(context.Context) error { return nil }

// Prepare implements Backend.
func (Process) Prepare(context.Context, *exec.Cmd, *fixtures.World) (json.RawMessage, error) {
	return nil, nil
}

// Start implements Backend.
func (Process) Start(config harness.Config, _ json.RawMessage) (*harness.Rig, error) {
	return harness.Start(config)
}

// Close implements Backend.
func (Process) Close() error { return nil }

// Open opens the named backend, or the default one for an empty name. Extra backends join the
// built-in ones. The notice, if any, is one line for the user about the choice.
func Open(ctx context.Context, name string, extra ...Backend) (b Backend, notice string, err error) {
	if err := harness.CheckGit(); err != nil {
		return nil, "", err
	}
	if name == "" {
		name = Process{}.Name()
	}
	if b, err = find(name, extra); err != nil {
		return nil, "", err
	}
	return b, "", b.Open(ctx)
}

func find(name string, extra []Backend) (Backend, error) {
	var names []string
	for _, b := range append([]Backend{Process{}}, extra...) {
		if b.Name() == name {
			return b, nil
		}
		names = append(names, b.Name())
	}
	return nil, fmt.Errorf("unknown backend %q%s", name, suggest.Hint(name, names))
}
