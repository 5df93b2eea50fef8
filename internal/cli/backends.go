package cli

import (
	"github.com/forgerig/forgerig/harness/backend"
	"github.com/forgerig/forgerig/harness/script"
)

// extraBackends are those that package backend cannot import.
func extraBackends() []backend.Backend { return nil }

// serveAsChild does not return if this process was started to run a scenario or a command in a rig.
func serveAsChild() {
	extensions := []script.Extension{script.Program("forgerig", execute), script.Task(runTask)}
	for _, b := range extraBackends() {
		extensions = append(extensions, script.Backend(b))
	}
	script.Init(extensions...)
}
