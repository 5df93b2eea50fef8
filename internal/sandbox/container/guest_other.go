//go:build !linux

package container

import "github.com/forgerig/forgerig/internal/tunnel"

// serve is never called here: a container runs a Linux build.
func serve(*tunnel.Tunnel) {}
