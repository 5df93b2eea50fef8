package evidence_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/forgerig/forgerig/internal/testenv"
)

type step struct {
	Name, ID, Uses, Run string
	With, Env           map[string]string
	ContinueOnError     bool `yaml:"continue-on-error"`
}

type action struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct{ Steps []step }
}

// runner does what a GitHub runner does with the few features that the self-test uses.
type runner struct {
	*testing.T
	root, workspace, temp string
}

var expression = regexp.MustCompile(`\$\{\{ (\S+) \}\}`)

func (r runner) load(name string, into any) {
	data, err := os.ReadFile(filepath.Join(r.root, name))
	require.NoError(r, err)
	require.NoError(r, yaml.Unmarshal(data, into))
}

func (r runner) expand(text string, context map[string]string) string {
	return expression.ReplaceAllStringFunc(text, func(found string) string {
		name := expression.FindStringSubmatch(found)[1]
		require.Contains(r, context, name)
		return context[name]
	})
}

// steps runs steps, and adds their outputs and outcomes to the context.
func (r runner) steps(steps []step, context map[string]string) (ok bool) {
	for _, s := range steps {
		outputs, ok := map[string]string{}, true
		switch s.Uses {
		case "./":
			outputs, ok = r.action(s.With)
		case "":
			outputs, ok = r.shell(s, context)
		default:
			require.Contains(r, s.Uses, "actions/checkout@")
		}
		for name, value := range outputs {
			context["steps."+s.ID+".outputs."+name] = value
		}
		context["steps."+s.ID+".outcome"] = map[bool]string{true: "success", false: "failure"}[ok]
		if !ok && !s.ContinueOnError {
			return false
		}
	}
	return true
}

func (r runner) action(with map[string]string) (map[string]string, bool) {
	var a action
	r.load("action.yml", &a)
	for _, s := range a.Runs.Steps {
		require.Empty(r, s.Uses, "the Action uses no other, so that it needs no token")
	}
	context := map[string]string{}
	for name := range with {
		require.Contains(r, a.Inputs, name)
	}
	for name, input := range a.Inputs {
		context["inputs."+name] = cmp.Or(with[name], input.Default)
	}
	ok := r.steps(a.Runs.Steps, context)
	outputs := map[string]string{}
	for name, output := range a.Outputs {
		outputs[name] = r.expand(output.Value, context)
	}
	return outputs, ok
}

func (r runner) shell(s step, context map[string]string) (map[string]string, bool) {
	require.NotContains(r, s.Run, "${{", "an expression in a script would be read as shell text")
	outputFile := filepath.Join(r.TempDir(), "output")
	require.NoError(r, os.WriteFile(outputFile, nil, 0o600))
	cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", s.Run)
	cmd.Dir = r.workspace
	cmd.Env = append(os.Environ(), "GITHUB_ACTION_PATH="+r.root, "RUNNER_TEMP="+r.temp, "GITHUB_OUTPUT="+outputFile,
		"GITHUB_STEP_SUMMARY="+filepath.Join(r.temp, "summary.md"))
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+r.expand(value, context))
	}
	log, err := cmd.CombinedOutput()
	r.Logf("%s: %v\n%s", cmp.Or(s.Name, s.ID), err, log)
	outputs := map[string]string{}
	for line := range strings.Lines(read(r.T, outputFile)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		outputs[name] = value
	}
	return outputs, err == nil
}

func TestActionSelfTest(t *testing.T) {
	testenv.Program(t, testenv.Clients, "bash")
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	r := runner{t, root, t.TempDir(), t.TempDir()}
	var workflow struct {
		Jobs map[string]struct{ Steps []step }
	}
	r.load(".github/workflows/action-self-test.yml", &workflow)

	context := map[string]string{}
	require.True(t, r.steps(workflow.Jobs["self-test"].Steps, context))
	assert.Equal(t, "2", context["steps.broken.outputs.status"])
	summary := read(t, filepath.Join(r.temp, "summary.md"))
	assert.Equal(t, 2, strings.Count(summary, "**Result:**"))
	assert.Contains(t, summary, "**Newly failing:** `mint`")
}
