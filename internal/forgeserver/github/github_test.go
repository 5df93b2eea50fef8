package github

import (
	"testing"

	gh "github.com/google/go-github/v62/github"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/internal/forge"
	"github.com/forgerig/forgerig/internal/forgeserver/provider"
)

// Only an App can make check runs, so a scenario's `api` cannot set this up.
func TestGetPullRequest_HasTheCheckRunsOfItsHead(t *testing.T) {
	rig := harness.New(t, harness.World(`-- world.yaml --
users: [alice]
apps: {helper: {permissions: {checks: write, pull_requests: read, statuses: read}, repos: [alice/shop]}}
repos:
  alice/shop:
    private: true
    branches: {main: {dir: main}, fix: {from: main, dir: fix}}
    pulls: [{title: Fix, head: fix}]
-- main/a --
-- fix/b --
`))
	config, err := forge.ConfigFromEnv(rig.Getenv)
	require.NoError(t, err)
	config.Transport = rig.Client().Transport
	p, err := New(config)
	require.NoError(t, err)
	item := provider.Item{Place: provider.Place{Repo: "alice/shop"}, Number: 1}
	r, pull, err := p.openPull(t.Context(), item)
	require.NoError(t, err)

	var want []provider.Check
	for state, options := range map[string]gh.CreateCheckRunOptions{
		"failure": {Name: "lint", Conclusion: new("failure")}, "in_progress": {Name: "test", Status: new("in_progress")},
	} {
		options.HeadSHA = pull.GetHead().GetSHA()
		run, _, err := r.API.Checks.CreateCheckRun(t.Context(), r.Owner, r.Name, options)
		require.NoError(t, err)
		want = append(want, provider.Check{Name: options.Name, State: state, URL: run.GetHTMLURL()})
	}
	got, err := p.GetPullRequest(t.Context(), item)
	require.NoError(t, err)
	assert.ElementsMatch(t, want, got.Checks)
	assert.Empty(t, got.Unreadable)
}
