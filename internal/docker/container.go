package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/forgerig/forgerig/internal/tunnel"
)

// The bounds of every container.
const (
	User      = 65532
	MaxMemory = 4 << 30 // with what its writable folders hold
	MaxTasks  = 1024    // processes and threads
)

const (
	noNetwork = "none"
	// guestFlag, followed by a role, is how the program knows that it is a container's first process.
	guestFlag = "--forgerig-guest"
	// maxLog is how much is kept of what a guest writes to its standard error.
	maxLog = 8 << 10
)

// Container is a running container, and the tunnel to its first process.
type Container struct {
	*tunnel.Tunnel
	engine *Engine
	id     string
	role   Role

	mu  sync.Mutex
	log []byte
}

// Start starts a container in which this program plays a role. It has no network and no
// capabilities, and can write only to the given folders. The caller must Close it.
func (e *Engine) Start(ctx context.Context, image Image, role Role, writable ...string) (*Container, error) {
	// A request to create is never cut short, or the container could appear after we had given up.
	calls, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	created, err := e.provider.CreateContainer(calls, request(image, role, writable))
	if err != nil {
		return nil, fmt.Errorf("create the %s container: %w", role, err)
	}
	c := &Container{engine: e, id: created.GetContainerID(), role: role}
	if err = c.attach(calls); err == nil {
		_, err = e.api.ContainerStart(calls, c.id, client.ContainerStartOptions{})
	}
	if err == nil {
		defer context.AfterFunc(ctx, func() { _ = c.Tunnel.Close() })()
		_, err = ready.Call(c.Tunnel, true)
	}
	if ctx.Err() != nil {
		return nil, errors.Join(context.Cause(ctx), c.Close())
	} else if err != nil {
		return nil, errors.Join(c.Explain(err), c.Close())
	}
	return c, nil
}

func request(image Image, role Role, writable []string) testcontainers.ContainerRequest {
	folders := map[string]string{}
	for _, folder := range writable {
		folders[folder] = fmt.Sprintf("rw,exec,nosuid,nodev,mode=755,uid=%d,gid=%[1]d", User)
	}
	return testcontainers.ContainerRequest{
		Image:      image.Tag,
		Entrypoint: slices.Concat(image.Self, []string{guestFlag, string(role)}),
		Labels:     ownLabels(string(role)),
		ConfigModifier: func(config *container.Config) {
			config.User, config.WorkingDir = fmt.Sprintf("%d:%[1]d", User), "/"
			config.OpenStdin, config.StdinOnce = true, true // the input ends when we hang up, or die
			config.AttachStdin, config.AttachStdout, config.AttachStderr = true, true, true
			config.Healthcheck = &container.HealthConfig{Test: []string{"NONE"}}
		},
		HostConfigModifier: func(host *container.HostConfig) {
			host.NetworkMode, host.AutoRemove = noNetwork, true
			host.ReadonlyRootfs, host.Tmpfs = true, folders
			host.CapDrop, host.SecurityOpt = []string{"ALL"}, []string{"no-new-privileges"}
			host.Memory, host.MemorySwap, host.PidsLimit = MaxMemory, MaxMemory, new(int64(MaxTasks))
			host.LogConfig.Type = "none" // the output is the tunnel, with credentials in it
		},
		EndpointSettingsModifier: func(endpoints map[string]*network.EndpointSettings) { clear(endpoints) },
	}
}

func (c *Container) attach(ctx context.Context) error {
	attached, err := c.engine.api.ContainerAttach(ctx, c.id, client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return err
	}
	output, sink := io.Pipe()
	go func() {
		_, err := stdcopy.StdCopy(sink, (*guestLog)(c), attached.Reader)
		sink.CloseWithError(err)
	}()
	c.Tunnel = tunnel.Host(duplex{output, attached.Conn, func() {
		attached.Close()
		_ = output.Close()
	}})
	return nil
}

type guestLog Container

func (l *guestLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.log = append(l.log, p[:min(len(p), maxLog-len(l.log))]...)
	return len(p), nil
}

// Explain adds to an error from the tunnel which container it was, and its last words.
func (c *Container) Explain(err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if said := strings.TrimSpace(string(c.log)); said != "" {
		return fmt.Errorf("the %s container failed: %w\n%s", c.role, err, said)
	}
	return fmt.Errorf("the %s container failed: %w", c.role, err)
}

// Close ends the container, and returns when it is gone.
func (c *Container) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	if c.Tunnel != nil {
		defer c.Tunnel.Close()
	}
	if err := c.engine.remove(ctx, c.id); err != nil {
		return fmt.Errorf("remove the %s container: %w", c.role, err)
	}
	return nil
}

func (e *Engine) remove(ctx context.Context, id string) error {
	_, err := e.api.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	if errdefs.IsConflict(err) { // the engine is at it already
		removal := e.api.ContainerWait(ctx, id, client.ContainerWaitOptions{Condition: container.WaitConditionRemoved})
		select {
		case <-removal.Result:
			return nil
		case err = <-removal.Error:
		}
	}
	if errdefs.IsNotFound(err) {
		return nil
	}
	return err
}
