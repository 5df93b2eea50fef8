package cli

import (
	"os"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/internal/textfile"
)

// writeEnvFile returns a function that removes the file. Left behind, it would tell the next run's
// script that a server is ready.
func writeEnvFile(path string, env []string) (remove func(), err error) {
	return func() {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			_ = os.Remove(path)
		}
	}, textfile.WriteAtomic(path, []byte(harness.ExportLines(env)), 0o600)
}
