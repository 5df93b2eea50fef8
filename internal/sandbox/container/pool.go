package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/forgerig/forgerig/internal/docker"
	"github.com/forgerig/forgerig/internal/relay"
	"github.com/forgerig/forgerig/internal/sandbox"
	"github.com/forgerig/forgerig/internal/tunnel"
)

// EnvPool names the socket of a Pool. Without one, each sandbox starts a container and removes it.
const EnvPool = "FORGERIG_SANDBOX_POOL"

// streamJob carries a tunnel of its own between one run and the guest.
const streamJob = "job"

const (
	// What a runner asks of a pool.
	borrow   tunnel.Func[docker.Image, tunnel.None] = "borrow"
	giveBack tunnel.Func[tunnel.None, tunnel.None]  = "give-back"
	// wipe asks a guest to make its container as good as new, and fails if it cannot.
	wipe tunnel.Func[tunnel.None, tunnel.None] = "wipe"
)

// writable are the folders that a sandbox is given. The engine adds /dev/shm and /dev/mqueue.
var writable = []string{sandbox.Root, sandbox.Home, "/tmp", "/run"}

// job is one run's tunnel to the guest of a container that it has to itself.
type job struct {
	*tunnel.Tunnel
	explain func(error) error
	release func() error
}

func (j job) end() error { return errors.Join(j.Close(), j.release()) }

// openJob starts a container, or borrows one. The user's own image may have volumes, which no wipe knows of.
func (r runner) openJob(ctx context.Context, image docker.Image, ownImage bool) (j job, err error) {
	var carrier *tunnel.Tunnel
	if socket := os.Getenv(EnvPool); socket == "" || ownImage {
		box, err := r.engine.Start(ctx, image, role, writable...)
		if err != nil {
			return j, err
		}
		carrier, j.explain, j.release = box.Tunnel, box.Explain, box.Close
	} else {
		if carrier, err = borrowFrom(ctx, socket, image); err != nil {
			return j, err
		}
		j.explain = func(err error) error { return fmt.Errorf("the sandbox container failed: %w", err) }
		j.release = func() error {
			_, err := giveBack.Call(carrier, true)
			return errors.Join(err, carrier.Close())
		}
	}
	conn, err := carrier.Open(streamJob)
	if err != nil {
		return j, errors.Join(j.explain(err), j.release())
	}
	j.Tunnel = tunnel.Host(conn)
	return j, nil
}

func borrowFrom(ctx context.Context, socket string, image docker.Image) (*tunnel.Tunnel, error) {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return nil, fmt.Errorf("reach %s: %w", EnvPool, err)
	}
	pool := tunnel.Host(conn)
	defer context.AfterFunc(ctx, func() { _ = pool.Close() })()
	if _, err := borrow.Call(pool, image); err != nil {
		return nil, errors.Join(cmp.Or(context.Cause(ctx), err), pool.Close())
	}
	return pool, nil
}

// Pool lends containers to the sandboxes of other processes, one sandbox at a time each. Wiping a
// container takes a few milliseconds, and starting one takes hundreds.
type Pool struct {
	engine   *docker.Engine
	listener net.Listener
	stop     context.CancelFunc
	serving  sync.WaitGroup

	mu   sync.Mutex
	idle map[string][]*docker.Container // by image
}

// NewPool lends containers to those who connect to l, until Close.
func NewPool(engine *docker.Engine, l net.Listener) *Pool {
	ctx, stop := context.WithCancel(context.Background())
	p := &Pool{engine: engine, listener: l, stop: stop, idle: map[string][]*docker.Container{}}
	p.serving.Go(func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			p.serving.Go(func() { p.serve(ctx, tunnel.Guest(conn)) })
		}
	})
	return p
}

// serve sees one loan through. However that ends, the container is idle or gone when it returns.
func (p *Pool) serve(ctx context.Context, borrower *tunnel.Tunnel) {
	defer context.AfterFunc(ctx, func() { _ = borrower.Close() })()
	var (
		mu    sync.Mutex
		image docker.Image
		lent  *docker.Container
	)
	borrow.Handle(borrower, func(wanted docker.Image) (_ tunnel.None, err error) {
		mu.Lock()
		defer mu.Unlock()
		if err := borrower.Context().Err(); err != nil {
			return false, err
		}
		image = wanted
		if lent, err = p.take(borrower.Context(), image); err == nil {
			go relay.Serve(borrower.Context(), borrower.Listen(streamJob), lent.Dialer(streamJob))
		}
		return true, err
	})
	settle := func(tunnel.None) (tunnel.None, error) {
		mu.Lock()
		defer mu.Unlock()
		box := lent
		lent = nil
		return true, p.put(image, box)
	}
	giveBack.Handle(borrower, settle)
	<-borrower.Context().Done()
	_, _ = settle(true) // nobody is left to tell
}

func (p *Pool) take(ctx context.Context, image docker.Image) (*docker.Container, error) {
	p.mu.Lock()
	if idle := p.idle[image.Tag]; len(idle) > 0 {
		defer p.mu.Unlock()
		p.idle[image.Tag] = idle[1:]
		return idle[0], nil
	}
	p.mu.Unlock()
	return p.engine.Start(ctx, image, role, writable...)
}

func (p *Pool) put(image docker.Image, box *docker.Container) error {
	if box == nil {
		return nil
	}
	if _, err := wipe.Call(box.Tunnel, true); err != nil {
		return box.Close()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle[image.Tag] = append(p.idle[image.Tag], box)
	return nil
}

// Close removes every container, lent or not.
func (p *Pool) Close() error {
	_ = p.listener.Close()
	p.stop()
	p.serving.Wait()
	var removing errgroup.Group
	for _, idle := range p.idle {
		for _, box := range idle {
			removing.Go(box.Close)
		}
	}
	return removing.Wait()
}
