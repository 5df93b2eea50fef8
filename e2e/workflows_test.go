package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/forgerig/forgerig/internal/testenv"
)

const workflowDir = "../.github/workflows"

type workflowFile struct {
	text        string
	On          map[string]struct{ Branches, Tags, Types []string }
	Permissions map[string]string
	Jobs        map[string]struct {
		If          string
		Permissions map[string]string
		Concurrency any
		With        map[string]string
		Steps       []struct {
			Uses, Run string
			With      map[string]string
		}
	}
}

func readWorkflow(t *testing.T, name string) workflowFile {
	text, err := os.ReadFile(filepath.Join(workflowDir, name))
	require.NoError(t, err)
	file := workflowFile{text: string(text)}
	require.NoError(t, yaml.Unmarshal(text, &file))
	return file
}

func (w workflowFile) triggers() []string { return slices.Sorted(maps.Keys(w.On)) }

func TestWorkflows_PassActionlint(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(workflowDir + "/*.yml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	out, err := exec.Command(testenv.Program(t, testenv.Clients, "actionlint"), files...).CombinedOutput()
	assert.NoError(t, err, "%s", out)
}

func TestWorkflows_HaveLeastPermissionsAndNoTextInShell(t *testing.T) {
	files, err := os.ReadDir(workflowDir)
	require.NoError(t, err)
	for _, entry := range files {
		file := readWorkflow(t, entry.Name())
		assert.Equal(t, map[string]string{"contents": "read"}, file.Permissions, entry.Name())
		assert.NotContains(t, file.text, "secrets: inherit")
		for name, job := range file.Jobs {
			where := entry.Name() + ": " + name
			if where != "image.yml: publish" {
				assert.NotContains(t, slices.Collect(maps.Values(job.Permissions)), "write", where)
			}
			for _, step := range job.Steps {
				assert.NotContains(t, step.Run, "${{", where)
				assert.Regexp(t, `^(|\./|actions/[a-z-]+@[0-9a-f]{40})$`, step.Uses, where)
			}
		}
	}
}

func TestWorkflows_KeepCredentialsFromPullRequests(t *testing.T) {
	checks, image := readWorkflow(t, "checks.yml"), readWorkflow(t, "image.yml")
	assert.Equal(t, []string{"pull_request", "push"}, checks.triggers())
	assert.NotContains(t, checks.text+image.text, "secrets.")
	assert.Equal(t, "github.event_name == 'push'", image.Jobs["publish"].If)
	assert.Equal(t, []string{"main"}, image.On["push"].Branches)
	assert.Equal(t, []string{"workflow_dispatch"}, readWorkflow(t, "vertex-smoke.yml").triggers())
}

func TestWorkflows_ReviewRunsTrustedCodeOnly(t *testing.T) {
	const defaultBranch = "${{ github.event.repository.default_branch }}"
	caller, called := readWorkflow(t, "ai-review.yml"), readWorkflow(t, "review.yml")
	assert.Equal(t, []string{"pull_request_target"}, caller.triggers())
	assert.Subset(t, caller.On["pull_request_target"].Types, []string{"labeled", "synchronize", "unlabeled", "closed", "converted_to_draft"})
	assert.Equal(t, defaultBranch, caller.Jobs["review"].With["forgerig-ref"])
	assert.NotContains(t, caller.text+called.text, "pull_request.head")

	job := called.Jobs["review"]
	assert.Subset(t, job.Concurrency, map[string]any{"cancel-in-progress": true})
	var refs, retention []string
	for _, step := range job.Steps {
		assert.NotEqual(t, "./", step.Uses)
		if step.With["persist-credentials"] == "false" {
			refs = append(refs, step.With["ref"])
		} else {
			assert.NotContains(t, step.Uses, "checkout")
		}
		if days, ok := step.With["retention-days"]; ok {
			retention = append(retention, days)
		}
	}
	assert.Equal(t, []string{"${{ inputs.forgerig-ref }}", defaultBranch}, refs)
	assert.Equal(t, []string{"7"}, retention)
}
