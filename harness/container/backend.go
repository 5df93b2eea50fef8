// Package container is the docker backend. The model stub and the gateway run in a container each,
// which the scenarios of a run share, and each sandbox has a container to itself. The front door,
// the other stubs, the clock and the ledger stay on the host.
//
// Only programs that import this package compile testcontainers-go:
//
//	func TestMain(m *testing.M) { script.Main(m, script.Backend(container.New())) }
package container

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/harness/backend"
	"github.com/forgerig/forgerig/internal/docker"
	"github.com/forgerig/forgerig/internal/relay"
	"github.com/forgerig/forgerig/internal/sandbox"
	sandboxes "github.com/forgerig/forgerig/internal/sandbox/container"
	"github.com/forgerig/forgerig/internal/tempdir"
	"github.com/forgerig/forgerig/internal/tunnel"
)

const (
	roleInference docker.Role = "inference"
	roleGateway   docker.Role = "gateway"
)

// streamRig carries a tunnel of its own between one rig and a container. What the rig has in the
// container lasts as long as that does.
const streamRig = "rig"

func init() {
	for role, serveRig := range map[docker.Role]func(*tunnel.Tunnel){roleInference: serveInference, roleGateway: serveGateway} {
		role.Play(func(host *tunnel.Tunnel) {
			host.Serve(streamRig, func(conn net.Conn) {
				rig := tunnel.Guest(conn)
				serveRig(rig)
				<-rig.Context().Done()
			})
		})
	}
}

// shared is how a child finds the run's containers.
type shared struct {
	// Dir holds a socket for each role.
	Dir string `json:"dir"`
	// Env lets the program under test start sandboxes on the same engine.
	Env []string `json:"env"`
}

// dockerBackend launches children as the process backend does. Runners that are open at the same
// time share its containers.
type dockerBackend struct {
	backend.Process

	mu         sync.Mutex
	users      int
	engine     *docker.Engine
	shared     shared
	containers [2]*docker.Container
	pool       *sandboxes.Pool
	stop       context.CancelFunc
}

// New returns the docker backend.
func New() backend.Backend { return &dockerBackend{} }

func (*dockerBackend) Name() string { return "docker" }

func (b *dockerBackend) Open(ctx context.Context) (json.RawMessage, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.users == 0 {
		if err := b.start(ctx); err != nil {
			return nil, errors.Join(err, b.remove())
		}
	}
	b.users++
	return json.Marshal(b.shared)
}

func (b *dockerBackend) start(ctx context.Context) error {
	var serving context.Context
	serving, b.stop = context.WithCancel(context.Background())
	engine, err := docker.Connect()
	if err != nil {
		return err
	}
	b.engine = engine
	image, err := engine.Image(ctx, sandboxes.Bare())
	if err != nil {
		return err
	}
	if b.shared.Dir, err = tempdir.New(); err != nil {
		return err
	}
	b.shared.Env = append(engine.Env(), docker.EnvImageNotes+"="+b.shared.Dir)
	for _, name := range []string{sandboxes.EnvImage, sandboxes.EnvPrograms} {
		b.shared.Env = append(b.shared.Env, name+"="+os.Getenv(name))
	}
	lending, err := net.Listen("unix", filepath.Join(b.shared.Dir, "pool"))
	if err != nil {
		return err
	}
	b.pool = sandboxes.NewPool(engine, lending)
	b.shared.Env = append(b.shared.Env, sandboxes.EnvPool+"="+lending.Addr().String())
	var starting errgroup.Group
	for i, role := range []docker.Role{roleInference, roleGateway} {
		starting.Go(func() (err error) {
			if b.containers[i], err = engine.Start(ctx, image, role); err != nil {
				return err
			}
			l, err := net.Listen("unix", b.shared.socket(role))
			if err == nil {
				go relay.Serve(serving, l, b.containers[i].Dialer(streamRig))
			}
			return err
		})
	}
	return starting.Wait()
}

func (s shared) socket(role docker.Role) string { return filepath.Join(s.Dir, string(role)) }

func (b *dockerBackend) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.users--; b.users > 0 {
		return nil
	}
	// A program that was killed in a scenario may have left its sandbox to end by itself.
	return errors.Join(b.remove(), b.engine.Sweep(context.Background()))
}

func (b *dockerBackend) remove() error {
	b.stop()
	var removing errgroup.Group
	if b.pool != nil {
		removing.Go(b.pool.Close)
	}
	for _, c := range b.containers {
		if c == nil {
			continue
		}
		removing.Go(func() (err error) {
			if c.Context().Err() != nil {
				err = c.Explain(errors.New("it ended before the run did"))
			}
			return errors.Join(err, c.Close())
		})
	}
	err := errors.Join(removing.Wait(), tempdir.Remove(b.shared.Dir))
	b.shared, b.containers, b.pool = shared{}, [2]*docker.Container{}, nil
	return err
}

func (*dockerBackend) Start(config harness.Config, data json.RawMessage) (*harness.Rig, error) {
	var s shared
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, err
	}
	config.Site, config.Sandbox, config.Env = s, sandbox.Container, s.Env
	return harness.Start(config)
}

// connect opens a rig's tunnel to a container, over which it reads the rig's clock.
func (s shared) connect(role docker.Role, clock func() time.Time) (*tunnel.Tunnel, error) {
	conn, err := net.Dial("unix", s.socket(role))
	if err != nil {
		return nil, fmt.Errorf("reach the %s container: %w", role, err)
	}
	t := tunnel.Host(conn)
	now.Handle(t, func(tunnel.None) (time.Time, error) { return clock(), nil })
	return t, nil
}

const now tunnel.Func[tunnel.None, time.Time] = "now"

// rigClock is the rig's clock, as a container reads it. The engine's own may be a virtual machine's.
func rigClock(rig *tunnel.Tunnel) func() time.Time {
	return func() time.Time {
		t, _ := now.Call(rig, true) // it fails only for a rig that has gone
		return t
	}
}
