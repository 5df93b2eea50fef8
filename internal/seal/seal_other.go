//go:build !linux

package seal

import (
	"errors"
	"os/exec"
)

var errNotLinux = errors.New("sealing needs Linux namespaces; run on Linux, or in a Linux virtual machine")

func start(*exec.Cmd, Config) error { return errNotLinux }

func probe() error { return errNotLinux }

// Network is the inside of a seal, which this system does not have.
type Network struct{ network }

// Captured returns nil: nothing is sealed on this system.
func Captured() (*Network, error) { return nil, nil }

// Watch does nothing on this system.
func (*Network) Watch(func(Attempt)) {}

// Settle does nothing on this system.
func (*Network) Settle() {}
