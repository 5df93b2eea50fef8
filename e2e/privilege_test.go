package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/harness/script"
	"github.com/forgerig/forgerig/internal/gateway/policy"
	"github.com/forgerig/forgerig/internal/yamldoc"
)

// variations runs a scenario's text with changes, in a folder of its own.
type variations struct {
	t      *testing.T
	runner *script.Runner
}

func (v variations) run(text string) script.Result {
	path := filepath.Join(v.t.TempDir(), "s.txtar")
	require.NoError(v.t, os.WriteFile(path, []byte(text), 0o600))
	return v.runner.Run(v.t.Context(), script.Scenario{Name: "s", File: path})
}

// printed returns what a command prints at the end of the scenario, which must pass.
func (v variations) printed(text, command string) []byte {
	out := filepath.Join(v.t.TempDir(), "out")
	result := v.run(strings.Replace(text, "\n-- ", fmt.Sprintf("\n%s\ncp stdout '%s'\n-- ", command, out), 1))
	require.Equal(v.t, script.Passed, result.Status, result.Details())
	data, err := os.ReadFile(out)
	require.NoError(v.t, err)
	return data
}

func TestLeastPermissions_AreEnoughAndNoneIsSpare(t *testing.T) {
	t.Parallel()
	v := variations{t, script.NewTestRunner(t, script.Options{})}
	saved, err := os.ReadFile("../testdata/review/direct.txtar")
	require.NoError(t, err)
	const granted = "{contents: write, issues: write, pull_requests: write}"
	require.Contains(t, string(saved), granted)
	grant := func(permissions map[string]string) script.Result {
		var items []string
		for name, level := range permissions {
			items = append(items, name+": "+level)
		}
		return v.run(strings.Replace(string(saved), granted, "{"+strings.Join(items, ", ")+"}", 1))
	}

	var least harness.Permissions
	require.NoError(t, yaml.Unmarshal(v.printed(string(saved), "ledger permissions"), &least))
	require.Equal(t, harness.Permissions{
		App:    "reviewer",
		Needed: map[string]string{"contents": "read", "pull_requests": "write"},
		Unused: map[string]string{"contents": "write", "issues": "write"},
	}, least)

	result := grant(least.Needed)
	assert.Equal(t, script.Passed, result.Status, result.Details())
	for name, level := range least.Needed {
		less := maps.Clone(least.Needed)
		if less[name] = "read"; level == "read" {
			delete(less, name)
		}
		assert.Equal(t, script.Failed, grant(less).Status, less)
	}
}

const sandboxedBot = `sandbox --policy policy.yaml sh bot.sh
-- bot.sh --
set -e
api() { path=$1; shift; curl -fsS -H "Authorization: Bearer $GITHUB_TOKEN" "$@" "https://api.github.com/$path"; }
api repos/acme/shop/pulls/1
api repos/acme/shop/pulls/1
api repos/acme/shop/git/ref/heads%2Ffix
api graphql -d '{"query":"{ viewer { login } }"}'
api repos/acme/shop/issues/1/comments -d '{"body":"one"}'
api repos/acme/shop/issues/1/comments -d '{"body":"two"}'
-- policy.yaml --
`

const widePolicy = `version: 1
network_policies:
  all:
    endpoints:
      - {host: api.github.com, port: 443, protocol: rest, access: full, allow_encoded_slash: true, credential_binding: {provider: github}}
`

func TestLeastPolicy_IsEnoughAndNoRuleIsSpare(t *testing.T) {
	t.Parallel()
	v := variations{t, script.NewTestRunner(t, script.Options{})}
	least := v.printed(sandboxedBot+widePolicy, "ledger policy")
	result := v.run(sandboxedBot + string(least))
	require.Equal(t, script.Passed, result.Status, "%s\n%s", least, result.Details())

	load := func() (*policy.Document, []policy.Endpoint) {
		document, err := policy.Parse(yamldoc.Source{Name: "printed", Data: least})
		require.NoError(t, err)
		return document, document.Network["github"].Endpoints
	}
	assertFails := func(document *policy.Document) {
		text, err := document.Marshal()
		require.NoError(t, err)
		assert.Equal(t, script.Failed, v.run(sandboxedBot+string(text)).Status, string(text))
	}
	_, endpoints := load()
	require.Len(t, endpoints, 2)
	require.Len(t, endpoints[0].Rules, 3)
	for i := range endpoints[0].Rules {
		document, endpoints := load()
		endpoints[0].Rules = slices.Delete(endpoints[0].Rules, i, i+1)
		assertFails(document)
	}
	document, endpoints := load()
	document.Network["github"] = policy.Entry{Endpoints: endpoints[:1]}
	assertFails(document)

	document, endpoints = load()
	*endpoints[0].Rules[2].Allow.MaxCalls--
	assertFails(document)
}
