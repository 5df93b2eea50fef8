package testenv

import (
	"flag"
	"os"
)

// Uncached keeps the go command from caching this test binary's result. It sees only the files that
// the test itself reads, so a cached pass would outlive a change to a program that a child runs.
func Uncached() {
	if log := flag.Lookup("test.testlogfile"); log != nil {
		_ = os.Remove(log.Value.String()) // without this log, nothing is cached
	}
}
