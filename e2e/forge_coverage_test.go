//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/harness/script"
	"github.com/forgerig/forgerig/internal/forgeserver"
	"github.com/forgerig/forgerig/ledger"
)

const forgeScenarios = "../testdata/forge"

// carriers are the scenarios in which a model calls the tools, one call at a time.
var carriers = []string{"github-issues", "github-pulls", "linear", "agent-outlives-server"}

// translated are the arguments that the forge does not get as they are, so that only a scenario's own assertions show their effect.
var translated = []string{
	"github request_id", "github limit",
	"linear request_id", "linear limit", "linear labels", "linear state", "linear close_reason", "linear workflow_state",
}

// TestForgeScenariosCarryEveryField compares the tools' schemas with what the scenarios' ledgers show.
func TestForgeScenariosCarryEveryField(t *testing.T) {
	t.Parallel()
	seen := coverage{arguments: map[string]bool{}, results: map[string]bool{}}
	for _, name := range carriers {
		seen.add(ledgerOf(t, name))
	}
	var missing []string
	for _, tool := range forgeserver.Tools() {
		for _, forge := range []string{ledger.GitHub, ledger.Linear} {
			if forge == ledger.Linear && !strings.Contains(tool.Description, "Linear") {
				continue
			}
			for _, field := range schemaFields(tool.InputSchema.(*jsonschema.Schema), "", forge == ledger.GitHub) {
				if key := forge + " " + tool.Name + " " + field; !seen.arguments[key] && forge+" "+field != "github workflow_state" {
					missing = append(missing, "no scenario carries the argument: "+key)
				}
			}
		}
		for _, field := range schemaFields(tool.OutputSchema.(*jsonschema.Schema), "", false) {
			if !seen.results[resultKind(tool.Name)+" "+field] {
				missing = append(missing, "no model is sent the result: "+tool.Name+" "+field)
			}
		}
	}
	assert.Empty(t, missing, "add a turn, and assertions on it, to one of %v", carriers)
}

// ledgerOf runs a copy of a scenario that ends by saving its ledger.
func ledgerOf(t *testing.T, name string) []ledger.Entry {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(forgeScenarios)))
	file, saved := filepath.Join(dir, name+".txtar"), filepath.Join(dir, "ledger.jsonl")
	archive, err := txtar.ParseFile(file)
	require.NoError(t, err)
	archive.Comment = fmt.Appendf(slices.Clip(archive.Comment), "ledger show --json\ncp stdout '%s'\n", saved)
	require.NoError(t, os.WriteFile(file, txtar.Format(archive), 0o600))
	result := script.NewTestRunner(t, script.Options{Backend: "process"}).Run(t.Context(), script.Scenario{Name: name, File: file})
	require.Equal(t, script.Passed, result.Status, result.Details())
	data, err := os.ReadFile(saved)
	require.NoError(t, err)
	entries, err := ledger.ReadJSON(bytes.NewReader(data))
	require.NoError(t, err)
	return entries
}

// schemaFields lists a schema's leaves, such as comments.side, and if asked each word of an enum, as comments.side=LEFT.
func schemaFields(schema *jsonschema.Schema, path string, words bool) (fields []string) {
	if schema.Items != nil {
		return schemaFields(schema.Items, path, words)
	}
	for name, property := range schema.Properties {
		fields = append(fields, schemaFields(property, strings.TrimPrefix(path+"."+name, "."), words)...)
	}
	if schema.Properties == nil {
		fields = append(fields, path)
	}
	for _, word := range schema.Enum {
		if words {
			fields = append(fields, fmt.Sprint(path, "=", word))
		}
	}
	return fields
}

// leaves visits each plain value in JSON, under the names that schemaFields gives.
func leaves(value gjson.Result, path string, visit func(path, text string)) {
	if !value.IsObject() && !value.IsArray() {
		visit(path, value.String())
		return
	}
	value.ForEach(func(key, item gjson.Result) bool {
		if value.IsArray() {
			leaves(item, path, visit)
		} else {
			leaves(item, strings.TrimPrefix(path+"."+key.Str, "."), visit)
		}
		return true
	})
}

// resultKind puts the tools that write together, as they share one type of result.
func resultKind(name string) string {
	for _, tool := range forgeserver.Tools() {
		if tool.Name == name && !tool.Annotations.ReadOnlyHint {
			return "write"
		}
	}
	return name
}

type coverage struct{ arguments, results map[string]bool }

// add takes in each tool call that succeeded. The requests that follow it, up to the gateway's next, are the server's.
func (c coverage) add(entries []ledger.Entry) {
	for i, e := range entries {
		tool, result := gjson.GetBytes(e.Body, "params.name").Str, gjson.GetBytes(e.Response, "result.structuredContent")
		if e.Service != ledger.Gateway || !result.Exists() {
			continue
		}
		leaves(result, "", func(path, _ string) { c.results[resultKind(tool)+" "+path] = true })
		forge, sent := requestText(entries[i+1:])
		leaves(gjson.GetBytes(e.Body, "params.arguments"), "", func(path, text string) {
			if text != "" && (strings.Contains(sent, strings.ToLower(text)) || slices.Contains(translated, forge+" "+path)) {
				key := forge + " " + tool + " " + path
				c.arguments[key], c.arguments[key+"="+text] = true, true
			}
		})
	}
}

// requestText returns all that the leading requests to a forge say, decoded and in lower case.
func requestText(entries []ledger.Entry) (forge, text string) {
	for _, e := range entries {
		if e.Service != ledger.GitHub && e.Service != ledger.Linear {
			break
		}
		query, _ := url.QueryUnescape(e.Query)
		forge, text = e.Service, text+" "+e.Path+" "+query
		leaves(gjson.ParseBytes(e.Body), "", func(_, value string) { text += " " + value })
	}
	return forge, strings.ToLower(text)
}
