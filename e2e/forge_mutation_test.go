//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mutant is a break in the chain, and the scenario that must notice it.
type mutant struct {
	name, file string
	// swaps are pairs of texts: each first one occurs once in the file, and gives way to the second.
	swaps    []string
	scenario string
	// symptoms show that the scenario fails for this reason, and not for another.
	symptoms []string
}

var mutants = []mutant{{
	name: "a dropped field", file: "github/pulls.go",
	swaps:    []string{", Draft: &args.Draft}", "}"},
	scenario: "github-pulls", symptoms: []string{"ledger has github POST /repos/acme/shop/pulls ", "body.draft"},
}, {
	name: "two swapped tools", file: "tools.go",
	swaps:    []string{"Provider.CommentOnIssue)", "Provider.CommentOnPullRequest)", "Provider.CommentOnPullRequest)", "Provider.CommentOnIssue)"},
	scenario: "github-issues", symptoms: []string{"tool=forge_comment_on_issue repo=acme/shop code=not_found", "github GET /repos/acme/shop/pulls/3 404"},
}, {
	name: "String! for ID", file: "linear/states.go",
	swaps:    []string{"$team: ID!", "$team: String!"},
	scenario: "linear", symptoms: []string{"400 op=workflowStates", "rule=graphql-validation"},
}, {
	name: "an empty Linear host", file: "linear/client.go",
	swaps:    []string{`= "linear.app"`, `= ""`},
	scenario: "linear", symptoms: []string{"200 op=issueCreate", "the write is at https://linear.app/acme/issue/ENG-2", "could not be recorded"},
}, {
	name: "no search after a kill", file: "provider/provider.go",
	swaps:    []string{"return !w.Abandoned.IsZero()", "return false"},
	scenario: "once-killed", symptoms: []string{"A pull request already exists"},
}, {
	name: "no waiting in a race", file: "once.go",
	swaps:    []string{"case <-ctx.Done():", "default: return func() {}, nil\ncase <-ctx.Done():"},
	scenario: "once-race", symptoms: []string{"github GET /repos/acme/shop/pulls?"},
}}

// TestForgeMutantsFailAScenario builds one after another, so that each build is a few packages and a link.
func TestForgeMutantsFailAScenario(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds forgerig once for each mutant")
	}
	t.Parallel()
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, compile(dir, "-overlay", m.overlay(t, dir)))
			out, err := exec.Command(filepath.Join(dir, "forgerig"), "test", "-v", filepath.Join(forgeScenarios, m.scenario+".txtar")).CombinedOutput()
			require.EqualError(t, err, "exit status 1", string(out))
			for _, symptom := range m.symptoms {
				assert.Contains(t, string(out), symptom)
			}
		})
	}
}

// overlay writes the broken file, and returns the path of the list with which go build puts it in place.
func (m mutant) overlay(t *testing.T, dir string) string {
	original, err := filepath.Abs(filepath.Join("../internal/forgeserver", m.file))
	require.NoError(t, err)
	source, err := os.ReadFile(original)
	require.NoError(t, err)
	for i := 0; i < len(m.swaps); i += 2 {
		require.Equal(t, 1, strings.Count(string(source), m.swaps[i]), "%s has changed: update the mutant's %q", m.file, m.swaps[i])
	}
	broken, list := filepath.Join(dir, "mutant.go"), filepath.Join(dir, "overlay.json")
	require.NoError(t, os.WriteFile(broken, []byte(strings.NewReplacer(m.swaps...).Replace(string(source))), 0o600))
	text, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{original: broken}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(list, text, 0o600))
	return list
}
