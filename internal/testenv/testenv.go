// Package testenv decides what a test does when something that it needs is missing:
// it skips and says why, unless FORGERIG_REQUIRE lists that kind of thing.
package testenv

import (
	"compress/gzip"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// The kinds of thing that FORGERIG_REQUIRE can list, separated by commas. "all" stands for each.
const (
	Specs   = "specs"   // the published API descriptions, in the folder FORGERIG_SPECS
	Clients = "clients" // the programs that scripts/install-clients.sh installs
	Docker  = "docker"  // a Docker engine
	Sealed  = "sealed"  // a kernel that allows unprivileged namespaces
	Browser = "browser" // Chromium
)

// T is the part of testing.TB that this package uses.
type T interface {
	Helper()
	Skipf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Required reports whether a skip for want of this kind of thing is a failure.
func Required(kind string) bool {
	listed := strings.Fields(strings.ReplaceAll(os.Getenv("FORGERIG_REQUIRE"), ",", " "))
	return slices.Contains(listed, kind) || slices.Contains(listed, "all")
}

// Missing ends a test that cannot run.
func Missing(t T, kind, reason string) {
	t.Helper()
	if Required(kind) {
		t.Fatalf("%s, and FORGERIG_REQUIRE lists %s", reason, kind)
	}
	t.Skipf("%s", reason)
}

// Program returns the path of a program that the test needs.
func Program(t T, kind, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, kind, name+" is not on PATH")
	}
	return path
}

// Spec returns the content of a gzipped description in FORGERIG_SPECS, such as "github.graphql.gz".
func Spec(t T, name string) []byte {
	t.Helper()
	dir := os.Getenv("FORGERIG_SPECS")
	if dir == "" {
		Missing(t, Specs, "FORGERIG_SPECS does not name the folder that holds "+name)
	}
	data, err := gunzip(filepath.Join(dir, name))
	if err != nil {
		t.Fatalf("read %s from FORGERIG_SPECS: %v", name, err)
	}
	return data
}

func gunzip(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r, err := gzip.NewReader(f)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}
