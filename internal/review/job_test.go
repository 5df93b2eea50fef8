package review

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestJob_FollowsAnEnterpriseServer(t *testing.T) {
	env := map[string]string{"GITHUB_API_URL": "https://ghe.test:8443/api/v3/", "GITHUB_TOKEN": "given-token"}
	r, err := New(Stages{Prepare: true}, Config{Repo: "acme/shop", PR: "7", Dir: t.TempDir()}, func(name string) string { return env[name] })
	require.NoError(t, err)
	job, err := r.job(t.Context(), "a tool")
	require.NoError(t, err)

	endpoint := job.Policy.Network["github_api"].Endpoints[0]
	assert.Equal(t, []any{"ghe.test", 8443, "/api/v3/repos/acme/shop/pulls/7"}, []any{endpoint.Host, endpoint.Port, endpoint.Rules[0].Allow.Path})
	assert.Equal(t, []string{"ghe.test:8443"}, job.Provider.Endpoints)
	assert.Contains(t, job.Provider.Env, "GH_ENTERPRISE_TOKEN")
	assert.Subset(t, job.Env, map[string]string{"GITHUB_API_URL": "https://ghe.test:8443/api/v3", "GH_HOST": "ghe.test:8443"})
}
