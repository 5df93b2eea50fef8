// Package backend runs a piece of work in a child process that has a rig of its own.
// A Backend decides how that child is isolated.
package backend

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/internal/suggest"
)

// Backend is one way to run a scenario. Open, Launch and Close run in the parent, and Start in the child.
type Backend interface {
	Name() string
	// Open checks that the backend works here, and sets up what a run's children share.
	// What it returns is handed to Start in each of them.
	Open(ctx context.Context) (shared json.RawMessage, err error)
	// Launch starts a child, whose temporary files are in dir.
	Launch(cmd *exec.Cmd, launch Launch, dir string) error
	// Start starts the child's rig.
	Start(config harness.Config, shared json.RawMessage) (*harness.Rig, error)
	// Close removes what Open set up.
	Close() error
}

// Opened is a backend that is ready to launch children.
type Opened struct {
	Backend
	shared json.RawMessage
}

// Process is the backend that isolates nothing: programs reach the rig through their proxy variables.
type Process struct{}

// Name implements Backend.
func (Process) Name() string { return "process" }

// Open implements Backend.
func (Process) Open(context.Context) (json.RawMessage, error) { return nil, nil }

// Launch implements Backend.
func (Process) Launch(cmd *exec.Cmd, _ Launch, _ string) error { return cmd.Start() }

// Start implements Backend.
func (Process) Start(config harness.Config, _ json.RawMessage) (*harness.Rig, error) {
	return harness.Start(config)
}

// Close implements Backend.
func (Process) Close() error { return nil }

// Open opens the named backend, or the default one for an empty name. Extra backends join the
// built-in ones. The notice, if any, is one line for the user about the choice.
func Open(ctx context.Context, name string, extra ...Backend) (b Opened, notice string, err error) {
	if err := harness.CheckGit(); err != nil {
		return b, "", err
	}
	if b.Backend, err = find(cmp.Or(name, Sealed{}.Name()), extra); err != nil {
		return b, "", err
	}
	if b.shared, err = b.Open(ctx); err != nil && name == "" {
		return Opened{Backend: Process{}}, "using the process backend, where a program that ignores HTTPS_PROXY goes unseen: " + err.Error(), nil
	}
	return b, "", err
}

func find(name string, extra []Backend) (Backend, error) {
	var names []string
	for _, b := range append([]Backend{Sealed{}, Process{}}, extra...) {
		if b.Name() == name {
			return b, nil
		}
		names = append(names, b.Name())
	}
	return nil, fmt.Errorf("unknown backend %q%s", name, suggest.Hint(name, names))
}
