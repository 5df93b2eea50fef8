package harness

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/internal/testenv"
)

// Option changes the Config of a test's rig.
type Option func(*Config) error

// World starts the rig from a world given as text: YAML, or a txtar archive with a world.yaml.
func World(text string) Option {
	return func(c *Config) (err error) {
		c.World, err = fixtures.Parse(text)
		return err
	}
}

// WorldFile starts the rig from a YAML or txtar file.
func WorldFile(path string) Option {
	return func(c *Config) (err error) {
		c.World, err = fixtures.Load(path)
		return err
	}
}

// TestRig is a rig that belongs to a test. Its own methods end the test when they fail.
type TestRig struct {
	*Rig
	t testing.TB
}

// New starts a rig in this process. When the test ends, the closing checks run and the rig stops.
func New(t testing.TB, options ...Option) *TestRig {
	t.Helper()
	var config Config
	for _, option := range options {
		if err := option(&config); err != nil {
			t.Fatalf("forgerig: %v", err)
		}
	}
	rig, err := Start(config)
	if err != nil {
		t.Fatalf("forgerig: %v", err)
	}
	t.Cleanup(func() {
		t.Helper()
		if err := rig.Check(); err != nil && !t.Skipped() {
			t.Errorf("forgerig: %v", err)
		}
		if t.Failed() {
			for _, refusal := range rig.Refusals() {
				t.Logf("forgerig: %s", refusal)
			}
		}
		if err := rig.Close(); err != nil {
			t.Errorf("forgerig: %v", err)
		}
	})
	return &TestRig{rig, t}
}

// Do runs a script command, such as Do("fault", "502", "github", "POST"), and returns what it prints.
// A first word of "!" negates it.
func (r *TestRig) Do(words ...string) string {
	r.t.Helper()
	command := Command{Args: words}
	if len(words) > 0 && words[0] == "!" {
		command = Command{Args: words[1:], Negate: true}
	}
	var out strings.Builder
	if err := r.Run(r.t.Context(), command, &out); err != nil {
		r.t.Fatalf("forgerig: %v", err)
	}
	return out.String()
}

// RequireHas asserts that some request matches the filter.
func (r *TestRig) RequireHas(filter ...string) {
	r.t.Helper()
	r.Do(append([]string{"ledger", "has"}, filter...)...)
}

// RequireCount asserts that exactly n requests match the filter.
func (r *TestRig) RequireCount(n int, filter ...string) {
	r.t.Helper()
	r.Do(append([]string{"ledger", "count", strconv.Itoa(n)}, filter...)...)
}

// Command returns a program that is ready to run against the rig, and that ends with the test.
func (r *TestRig) Command(name string, args ...string) *exec.Cmd {
	r.t.Helper()
	testenv.Uncached()
	env, err := r.Environ()
	if err != nil {
		r.t.Fatalf("forgerig: %v", err)
	}
	cmd := exec.CommandContext(r.t.Context(), name, args...)
	cmd.Env = env
	return cmd
}
