// Package sandbox runs one command behind the gateway, with its files under /sandbox.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/forgerig/forgerig/internal/suggest"
)

// Root is the command's working folder, which holds the payloads and outputs.
const Root = "/sandbox"

// EnvKind is the variable that chooses the kind of sandbox.
const EnvKind = "FORGERIG_SANDBOX"

// EnvRoot tells the command where Root really is. The two differ in a process sandbox.
const EnvRoot = "FORGERIG_SANDBOX_DIR"

// NoCallsHome keeps clients from looking for updates and from sending telemetry. They do so only now
// and then, so the refusals would come and go between runs. A Spec's Env overrides these.
var NoCallsHome = []string{
	"GH_NO_UPDATE_NOTIFIER=1", "GH_NO_EXTENSION_UPDATE_NOTIFIER=1", "GH_TELEMETRY=0", "DO_NOT_TRACK=1", "npm_config_update_notifier=false",
}

// The kinds of sandbox.
const (
	Process   = "process"   // a child with a fresh environment and folder; nothing confines it
	Namespace = "namespace" // Linux namespaces whose only way out is the gateway
	Container = "container" // a container whose only way out is the gateway
)

// DefaultGrace is the Grace of a Spec that names none.
const DefaultGrace = 5 * time.Second

// ErrTimeout is returned when the command outlasts Spec.Timeout.
var ErrTimeout = errors.New("the time limit passed")

// ExitError is returned when the command ran and failed.
type ExitError struct {
	// Status is the exit status, or 128 plus the signal that ended the command.
	Status int
}

func (e *ExitError) Error() string { return fmt.Sprintf("exit status %d", e.Status) }

// Runner is a kind of sandbox.
type Runner interface {
	// Kind returns Process, Namespace or Container.
	Kind() string
	// Run places the payloads, runs the command, fetches the outputs even if it failed, and leaves
	// nothing behind. The error wraps an *ExitError, ErrTimeout, or the cause of ctx's end.
	Run(ctx context.Context, spec Spec) error
}

// Spec describes one run.
type Spec struct {
	// Name is a DNS label that is unique among running sandboxes.
	Name string
	Argv []string
	// Env holds NAME=VALUE. The command gets these, NoCallsHome and Environ's, and none of the caller's but PATH.
	Env      []string
	Payloads []Payload
	Outputs  []Output
	// Stdin may be nil, for an input that is at its end. A nil Stdout or Stderr discards.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Image is for containers. If it is empty, the host's Argv[0] is packed into one.
	Image string
	// Timeout is the time limit, if not zero. The command gets SIGTERM, and SIGKILL after Grace.
	Timeout, Grace time.Duration
	Proxy          Proxy
}

// Limit returns a context that ends with ErrTimeout as its cause when the time limit passes.
func (s Spec) Limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, s.Timeout, fmt.Errorf("%w (%s)", ErrTimeout, s.Timeout))
}

// GracePeriod returns Grace, or its default.
func (s Spec) GracePeriod() time.Duration { return cmp.Or(s.Grace, DefaultGrace) }

var (
	kindsMu sync.Mutex
	kinds   = map[string]func() (Runner, error){
		Process:   func() (Runner, error) { return processRunner{}, nil },
		Namespace: openNamespace,
	}
)

// Register adds a kind. It lets containers live in a package that only their users have to compile.
func Register(kind string, open func() (Runner, error)) {
	kindsMu.Lock()
	defer kindsMu.Unlock()
	kinds[kind] = open
}

// New returns the runner for a kind, such as the value of EnvKind. Empty means Namespace,
// and never Process, which no policy binds.
func New(kind string) (Runner, error) {
	if kind == "" {
		runner, err := openNamespace()
		if err != nil {
			return nil, fmt.Errorf("%w; pass --sandbox container, or --sandbox process for an agent that you trust", err)
		}
		return runner, nil
	}
	kindsMu.Lock()
	open, known := kinds[kind], slices.Sorted(maps.Keys(kinds))
	kindsMu.Unlock()
	if open == nil {
		return nil, fmt.Errorf("this program has no sandbox of the kind %q%s", kind, suggest.Hint(kind, known))
	}
	return open()
}
