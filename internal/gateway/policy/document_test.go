package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const wholePolicy = `version: 1
filesystem_policy: {include_workdir: true, read_only: [/usr], read_write: [/sandbox]}
landlock: {compatibility: best_effort}
process: {run_as_user: sandbox, run_as_group: 1000}
network_policies:
  tracker:
    name: the-tracker
    endpoints:
      - host: forge.test
        port: 443
        protocol: rest
        tls: terminate
        enforcement: enforce
        credential_binding: {provider: bot}
        rules:
          - allow: {method: GET, path: "/repos/**", query: {state: {any: [open, all]}, page: 1}}
          - allow: {method: POST, path: /reviews, max_calls: 0, body: {event: {any: [COMMENT], optional: true}}}
        deny_rules:
          - {method: "*", path: "/keys/**", body: {text: {regexp: "@"}}}
      - {host: tools.test, ports: [80, 443], protocol: mcp, mcp: {strict_tool_names: false}, rules: [{allow: {params: {name: a}}}]}
    binaries: [{path: /opt/bot/run}]
`

func TestKeysWithNoEffectAreNamed(t *testing.T) {
	document, err := parse(wholePolicy)
	require.NoError(t, err)
	require.Len(t, document.Unenforced, 3)
	for i, want := range []string{"policy.yaml:2: filesystem_policy is not enforced", "policy.yaml:3: landlock is not enforced", "policy.yaml:4: process is not enforced"} {
		assert.Contains(t, document.Unenforced[i], want)
	}
}

func TestMarshalKeepsEverything(t *testing.T) {
	document, err := parse(wholePolicy)
	require.NoError(t, err)
	text, err := document.Marshal()
	require.NoError(t, err)
	again, err := parse(string(text))
	require.NoError(t, err)
	document.Unenforced, again.Unenforced = nil, nil
	assert.Equal(t, document, again)
}

func TestLoadReadsAFileAsWindowsSavesIt(t *testing.T) {
	want, err := parse(wholePolicy)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "policy.yaml")
	require.NoError(t, os.WriteFile(file, []byte("\ufeff"+strings.ReplaceAll(wholePolicy, "\n", "\r\n")), 0o600))
	got, err := Load(file)
	require.NoError(t, err)
	assert.Equal(t, want.Network, got.Network)
}

func TestMistakesInEndpoints(t *testing.T) {
	rule := func(match string) string { return "protocol: rest, rules: [{allow: {" + match + "}}]" }
	for endpoint, want := range map[string]string{
		"protocol: rest, acess: full":                              `unknown key "acess" in an item of "endpoints" (did you mean "access"?)`,
		"protocol: rest, access: readonly":                         `unknown access "readonly" (did you mean "read-only"?)`,
		"protocol: rest, access: full, enforcement: Enforce":       `unknown enforcement "Enforce"`,
		"protocol: REST, access: full":                             `unknown protocol "REST"`,
		"protocol: rest":                                           "needs access or rules",
		"protocol: rest, rules: []":                                "rules is empty",
		"protocol: rest, access: full, deny_rules: []":             "deny_rules is empty",
		"access: read-only":                                        "need a protocol",
		"credential_binding: {provider: a}":                        "could be used for any request",
		"ports: [80]":                                              "either port or ports",
		"allowed_ips: [0.0.0.0/0]":                                 "takes in loopback",
		"allowed_ips: [ten]":                                       "not an address",
		"protocol: sql, access: full":                              `cannot enforce "protocol: sql"`,
		"tls: skip":                                                `cannot enforce "tls: skip"`,
		"credential_signing: sigv4":                                "cannot enforce credential_signing",
		"websocket_credential_rewrite: true":                       "cannot enforce websocket_credential_rewrite",
		"protocol: rest, access: full, graphql_max_body_bytes: 9":  "needs the protocol graphql",
		"protocol: mcp, access: read-only":                         "does not tell reads from writes",
		"protocol: graphql, rules: [{allow: {fields: [a]}}]":       "needs an operation_type",
		"protocol: graphql, access: full, deny_rules: [{path: /}]": "path needs the protocol rest",
		"access: full, " + rule("method: GET, path: /"):            "exclude each other",
		rule("method: GET"):                                        "needs a method and a path",
		rule("method: PSOT, path: /"):                              `did you mean "POST"?`,
		rule("method: GET, path: repos"):                           "must start with a slash",
		rule("method: GET, path: '/a/${PR}'"):                      "do not expand",
		rule("method: GET, path: '/a?b=c'"):                        "holds a query",
		rule("method: GET, path: /a//b"):                           "can never match",
		rule("method: GET, path: '/a/[0-9'"):                       "unfinished [",
		rule("method: GET, path: '/{a,b'"):                         "unclosed brace",
		rule("method: GET, path: /, max_calls: -1"):                "cannot be negative",
		rule("method: GET, path: /, max_calls: three"):             "a whole number",
		rule("method: GET, path: /, max_calls: "):                  "a whole number",
		rule("method: GET, path: /, body: {a: {}}"):                "needs a glob",
		rule("method: GET, path: /, body: {a: {regexp: '('}}"):     "missing closing )",
		rule("method: GET, path: /, body: {'a[1].b': x}"):          "is not a field",
		"protocol: rest, access: full, deny_rules: [{method: GET, path: /, max_calls: 1}]": "belongs in an allow rule",
	} {
		_, err := parse(withEndpoints(endpoint))
		assert.ErrorContains(t, err, want, endpoint)
		assert.ErrorContains(t, err, "policy.yaml:5: ", endpoint)
	}
}

func TestMistakesInDocuments(t *testing.T) {
	host := func(name string) string {
		return strings.Replace(withEndpoints("tls: terminate"), "forge.test", name, 1)
	}
	for text, want := range map[string]string{
		"":           `needs "version: 1"`,
		"version: 2": `needs "version: 1"`,
		"version: 1\nnetwork_middlewares: {a: {}}":                "policy.yaml:2: this gateway cannot enforce network_middlewares",
		"version: 1\nlandlock: {compatibility: hard_requirement}": "cannot enforce it",
		"version: 1\nnetwork_policies: {a: {}}":                   "has no endpoints",
		host("'*'"):                                               "too wide",
		host("'*.com'"):                                           "too wide",
		host("'a.*.test'"):                                        "wildcard only in its first label",
		host("'https://forge.test'"):                              "bare name",
		host("127.0.0.1"):                                         "name host.openshell.internal",
		host("localhost"):                                         "name host.openshell.internal",
		host("inference.local"):                                   "rules cannot apply",
	} {
		_, err := parse(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestLiteral(t *testing.T) {
	for _, text := range []string{"plain", `/a*b?/[bot]/{x,y}\`, "é,}]"} {
		matches := newGlob(Literal(text), '/', false)
		assert.True(t, matches(text), text)
		assert.False(t, matches(text+"x"), text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(wholePolicy)
	f.Add(withEndpoints(`path: "/[a/**", protocol: graphql, rules: [{allow: {operation_type: query, fields: ['{a,b}\']}}]`))
	f.Add(withEndpoints(`protocol: rest, access: full, deny_rules: [{method: GET, path: '/a\/'}, {method: GET, path: '/a\\/**'}]`))
	f.Fuzz(func(t *testing.T, text string) {
		document, err := parse(text)
		if err != nil {
			return
		}
		verdict(Compile(document), "GET /b")
		marshalled, err := document.Marshal()
		require.NoError(t, err)
		_, err = parse(string(marshalled))
		require.NoError(t, err)
	})
}
