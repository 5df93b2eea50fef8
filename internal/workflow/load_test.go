package workflow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/yamldoc"
)

var variables = map[string]string{"PR": "7", "TRICKY": "a\nkey: ${PR}", "GITHUB_TOKEN": "ghs_0123456789", "ALIAS": "x ghs_0123456789", control.EnvClientSecret: "the-secret"}

func getenv(name string) string { return variables[name] }

const minimal = "version: 1\nname: task\nagent: {type: sh}\n"

const whole = `version: 1
name: review-${PR}
target:
  gateway: hyper
  registration: {endpoint: "https://gateway.test", oidc: {issuer: "https://issuer.test", clientId: ci, audience: gw}}
inference: {route: inference.local, provider: vertex, model: m, timeout: 2m, verify: false}
sandbox:
  policy: {file: policy.yaml}
  env: {NOTE: "${TRICKY}", PR: 7}
  keep: false
agent: {type: sh, args: [-c, 'echo $${HOME} $PR']}
payloads:
  - {source: policy.yaml, destination: /sandbox/p}
outputs:
  - {source: /sandbox/out, destination: a/b, required: false}
`

func TestLoad(t *testing.T) {
	for _, text := range []string{whole, "\ufeff" + strings.ReplaceAll(whole, "\n", "\r\n")} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "task.yaml"), []byte(text), 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "policy.yaml"), []byte("version: 1"), 0o600))
		task, err := Load(filepath.Join(dir, "task.yaml"), getenv)
		require.NoError(t, err)
		assert.Equal(t, "review-7", task.Name)
		assert.Equal(t, map[string]string{"NOTE": "a\nkey: ${PR}", "PR": "7"}, task.Sandbox.Env)
		assert.Equal(t, []string{"-c", "echo ${HOME} $PR"}, task.Agent.Args)
		assert.Equal(t, filepath.Join(dir, "policy.yaml"), task.Payloads[0].Source)
		assert.Equal(t, 2*time.Minute, task.Inference.Timeout)
		assert.NotNil(t, task.Sandbox.Policy.Document)

		target, workspace, err := task.Target.Resolve("", "", getenv)
		require.NoError(t, err)
		assert.Equal(t, "default", workspace)
		assert.Equal(t, control.Target{URL: "https://gateway.test", OIDC: &control.OIDC{Issuer: "https://issuer.test", ClientID: "ci", ClientSecret: "the-secret", Audience: "gw"}}, target)
		_, _, err = task.Target.Resolve("https://other.test", "", getenv)
		assert.ErrorContains(t, err, "no credential", "the registration is for its own endpoint only")
	}
}

func TestMistakes(t *testing.T) {
	for line, want := range map[string]string{
		"payload: []": `unknown key "payload" in the document (did you mean "payloads"?)`,
		"target: {registration: {oidc: {clientSecret: x}}}":            `unknown key "clientSecret"`,
		"target: {registration: {endpoint: 'http://gateway.test'}}":    "in the clear",
		"target: {workspace: '${UNSET}'}":                              "${UNSET} is not set",
		"sandbox: {env: {A: '${GITHUB_TOKEN}'}}":                       "would put the credential in GITHUB_TOKEN into the task",
		"payloads: [{content: '${ALIAS}', destination: /sandbox/a}]":   "would put the credential in GITHUB_TOKEN into the task",
		"sandbox: {env: {HTTPS_PROXY: x}}":                             "sets HTTPS_PROXY itself",
		"sandbox: {env: {'A=B': x}}":                                   "not a variable's name",
		"sandbox: {keep: true}":                                        "sandbox.keep is not supported",
		"sandbox: {tty: true}":                                         "sandbox.tty is not supported",
		"sandbox: {policy: {file: absent.yaml}}":                       "cannot use",
		"inference: {provider: p}":                                     "needs a provider and a model",
		"inference: {provider: p, model: m, route: other}":             "the only route",
		"inference: {provider: p, model: m, timeout: 60}":              "a duration with a unit",
		"inference: {provider: p, model: m, timeout: 1500ms}":          "whole seconds",
		"source: {ref: main}":                                          "needs a repo",
		"payloads: [{destination: /sandbox/a}]":                        "either a source or content",
		"payloads: [{content: a, destination: /etc/passwd}]":           "below /sandbox",
		"outputs: [{source: /sandbox/../etc, destination: a}]":         "below /sandbox",
		"outputs: [{source: '/sandbox/*.txt', destination: a}]":        "exact path",
		"outputs: [{source: /sandbox/a, destination: ../a}]":           "inside the output folder",
		"outputs: [&o {source: /sandbox/a, destination: a}, *o]":       "two outputs",
		"payloads: [&p {content: a, destination: /sandbox/twice}, *p]": "two payloads",
	} {
		_, err := Parse(yamldoc.Source{Name: "task.yaml", Data: []byte(minimal + line)}, getenv)
		if assert.ErrorContains(t, err, want, line) {
			assert.Contains(t, err.Error(), "task.yaml:4: ", line)
			assert.NotContains(t, err.Error(), "ghs_")
		}
	}
	_, err := Parse(yamldoc.Source{Name: "task.yaml"}, getenv)
	assert.Regexp(t, `(?s)version: 1.*needs a name.*agent.type`, err)
}

func FuzzParse(f *testing.F) {
	f.Add(whole)
	f.Add(minimal + "outputs: [{source: /sandbox/a, destination: 'a/../${PR}'}]")
	f.Fuzz(func(t *testing.T, text string) {
		task, err := Parse(yamldoc.Source{Name: "task.yaml", Data: []byte(text)}, getenv)
		if err != nil {
			return
		}
		for _, output := range task.Outputs {
			assert.True(t, filepath.IsLocal(output.Destination))
		}
	})
}
