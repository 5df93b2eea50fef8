// Package docker runs this very program in containers, with testcontainers-go, and pulls nothing.
//
// A container has no network. It talks to the process that started it through a tunnel over its
// standard streams, which works on any engine, local or not. When that process ends, however it
// does, the streams close, the container ends and the engine removes it.
package docker

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	tclog "github.com/testcontainers/testcontainers-go/log"
)

// callTimeout bounds each request to the engine, other than a build.
const callTimeout = 2 * time.Minute

// Engine is a Docker engine that runs Linux containers. It is safe for concurrent use.
type Engine struct {
	provider *testcontainers.DockerProvider
	api      client.APIClient
	arch     string
}

// Connect finds the engine and sweeps up after dead runs. Its error says how to get an engine.
var Connect = sync.OnceValues(func() (*Engine, error) {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	e, err := connect(ctx)
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return nil, fmt.Errorf("no Docker engine answers (%s): install and start one (https://docs.docker.com/engine/install/), "+
			"or point DOCKER_HOST at one", reason)
	}
	return e, e.Sweep(ctx)
})

func connect(ctx context.Context) (e *Engine, err error) {
	defer func() {
		if cause := recover(); cause != nil { // some of the library's ways to look for an engine panic
			err = fmt.Errorf("%v", cause)
		}
	}()
	if err := pingChosenHost(ctx); err != nil {
		return nil, err
	}
	// The library has no other switch for its reaper, whose image it would pull.
	if err := os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true"); err != nil {
		return nil, err
	}
	tclog.SetDefault(tclog.NewNoopLogger())
	// Told of no other default, the library would create a network where the engine has no bridge.
	provider, err := testcontainers.NewDockerProvider(testcontainers.WithDefaultBridgeNetwork(noNetwork))
	if err != nil {
		return nil, err
	}
	version, err := provider.Client().ServerVersion(ctx, client.ServerVersionOptions{})
	if err != nil {
		return nil, err
	}
	if version.Os != "linux" {
		return nil, fmt.Errorf("the engine runs %s containers, not Linux ones", version.Os)
	}
	return &Engine{provider: provider, api: provider.Client(), arch: version.Arch}, nil
}

// pingChosenHost keeps the library from turning to another engine when the chosen one is down.
func pingChosenHost(ctx context.Context) error {
	if os.Getenv(client.EnvOverrideHost) == "" {
		return nil
	}
	api, err := client.New(client.FromEnv)
	if err != nil {
		return err
	}
	defer api.Close()
	_, err = api.Ping(ctx, client.PingOptions{})
	return err
}

// Host returns the engine's address, as in DOCKER_HOST.
func (e *Engine) Host() string { return e.api.DaemonHost() }

// Env returns the variables that lead a child process to this engine, whatever its HOME.
func (e *Engine) Env() []string {
	env := []string{client.EnvOverrideHost + "=" + e.Host()}
	for _, name := range []string{client.EnvOverrideCertPath, client.EnvTLSVerify, client.EnvOverrideAPIVersion} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
