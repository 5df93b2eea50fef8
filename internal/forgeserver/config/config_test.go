package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/forgeserver/linear"
)

const (
	goodConfig = `version: 1
secrets: secrets.env
callers:
  triage:
    owner: alice
    token_secret: TRIAGE_TOKEN
    read: acme/*
    write: [Acme/Shop, ENG]
`
	goodSecrets = `# Tokens
export TRIAGE_TOKEN=hush$HOME-and-${more}
GITHUB_TOKEN="hush-github" # quoted

LINEAR_API_KEY = 'hush-linear'
`
)

func load(t *testing.T, config, secrets string) (*Config, error) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("etc", 0o700))
	require.NoError(t, os.WriteFile("etc/forge.yaml", []byte(config), 0o600))
	require.NoError(t, os.WriteFile("etc/secrets.env", []byte(secrets), 0o600))
	return Load("etc/forge.yaml")
}

func TestLoad_HoweverTheFilesWereSaved(t *testing.T) {
	onWindows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	withCR := strings.NewReplacer("\n", "\r").Replace
	for _, saved := range []func(string) string{strings.Clone, strings.TrimSpace, onWindows, withCR} {
		c, err := load(t, saved(goodConfig), saved(goodSecrets))
		require.NoError(t, err)
		assert.Equal(t, filepath.Join("etc", "forge-records.jsonl"), c.Records)
		assert.Equal(t, "hush$HOME-and-${more}", c.Callers[0].Token)
		assert.Equal(t, []string{"https://api.github.com", "hush-github"}, []string{c.GitHub.APIURL, c.GitHub.Token})
		assert.Equal(t, &linear.Credentials{APIKey: "hush-linear"}, c.Linear)
	}
}

func TestLoad_NamesTheMistakeAndNeverASecret(t *testing.T) {
	for _, tc := range []struct{ old, broken, want string }{
		{"version: 1", "version: 2", "forge.yaml:1: version must be 1"},
		{"version: 1", "version: 1\ngithub_host: https://ghe.example", "forge.yaml:2: github_host"},
		{"  triage:", "  tri--age:", `forge.yaml:4: the caller "tri--age" must be`},
		{"owner: alice", "owner: a -->", "forge.yaml:5: owner must be"},
		{"owner: alice", "onwer: alice", `forge.yaml:5: unknown key "onwer"`},
		{"secret: TRIAGE_TOKEN", "secret: hush-value", "forge.yaml:6: token_secret must be the name of a secret"},
		{"secret: TRIAGE_TOKEN", "secret: OTHER", "secrets.env does not set OTHER"},
		{"secret: TRIAGE_TOKEN", "secret: GITHUB_TOKEN", "forge.yaml:6: GITHUB_TOKEN must have at least 16 characters"},
		{"read: acme/*", "read: acme/*-api", `forge.yaml:7: "acme/*-api" is not OWNER/NAME`},
		{"Acme/Shop", "shop", `forge.yaml:8: "shop" is not OWNER/NAME`},
		{"ENG]", "ENG]\n  twin: {owner: bob, token_secret: TRIAGE_TOKEN, read: ENG}", "forge.yaml:9: twin has the same token as triage"},
		{`"hush-github"`, `"hush-github`, "secrets.env:3: the line is not NAME=VALUE, or its quote is not closed"},
		{"# Tokens", "hush-alone", "secrets.env:1: the line is not NAME=VALUE"},
		{"# Tokens", "GITHUB_TOKEN=hush", "secrets.env:3: the name is set on an earlier line too"},
		{"# Tokens", "GITHUB_API_URL=https://ghe.example/api/v3", "the forge is chosen by github_host"},
		{"# Tokens", "LINEAR_CLIENT_SECRET=hush", "set both LINEAR_CLIENT_ID and LINEAR_CLIENT_SECRET"},
		{"LINEAR_API_KEY", "LINEAR_KEY", "a caller may use Linear, so set"},
	} {
		_, err := load(t, strings.Replace(goodConfig, tc.old, tc.broken, 1), strings.Replace(goodSecrets, tc.old, tc.broken, 1))
		if assert.ErrorContains(t, err, tc.want) {
			assert.NotContains(t, err.Error(), "hush")
		}
	}
}

func TestCaller_May(t *testing.T) {
	c := Caller{Read: []string{"eng/*"}, Write: []string{"Acme/Shop", "OPS"}}
	for place, want := range map[string][2]bool{
		"acme/shop": {true, true}, "OPS": {true, true}, "eng/any": {true, false},
		"acme/shop2": {}, "engine/any": {}, "ENG": {}, "ops/any": {},
	} {
		assert.Equal(t, want, [2]bool{c.May(false, place), c.May(true, place)}, place)
	}
}
