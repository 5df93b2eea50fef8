// Package dockertest holds what the tests that need a Docker engine have in common.
package dockertest

import (
	"context"
	"strconv"
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/docker"
	"github.com/forgerig/forgerig/internal/testenv"
)

// Engine returns the engine, and a client of the test's own for it. Without an engine, the test is skipped.
func Engine(t testing.TB) (*docker.Engine, *client.Client) {
	t.Helper()
	engine, err := docker.Connect()
	if err != nil {
		testenv.Missing(t, testenv.Docker, err.Error())
	}
	api, err := client.New(client.FromEnv, client.WithHost(engine.Host()))
	require.NoError(t, err)
	t.Cleanup(func() { _ = api.Close() })
	return engine, api
}

// Containers returns the containers, running or not, that a process has started.
func Containers(t testing.TB, pid int) []container.Summary {
	t.Helper()
	_, api := Engine(t)
	filters := client.Filters{}.Add("label", docker.LabelProcess+"="+strconv.Itoa(pid))
	listed, err := api.ContainerList(context.Background(), client.ContainerListOptions{All: true, Filters: filters})
	require.NoError(t, err)
	return listed.Items
}
