package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/harness"
)

// script is what every SDK is played.
const script = `
identity: {service_accounts: [reviewer]}
model:
  - expect: weather in two cities
    think: Both cities need a look-up.
    say: Let me look.
    calls:
      - {tool: weather, args: {city: Zürich}}
      - {tool: weather, args: {city: 'São Paulo "centro"'}}
  - expect: [sunny in Zürich, 'sunny in São Paulo "centro"']
    say: It is sunny in both, at −5 °C and 30 °C.
`

const question = "What is the weather in two cities?"

var weatherProperties = map[string]any{"city": map[string]any{"type": "string"}}

// agent asks the question, runs the tools that the model calls, and notes what it saw. It makes
// its client as the SDK's README does, from the environment alone.
type agent func(ctx context.Context, stream bool, seen *notes) error

var agents = map[string]struct {
	run agent
	// filter selects its requests, and thinks says whether its API shows reasoning.
	filter string
	thinks bool
}{
	"openai-chat":      {openAIChat, "host=api.openai.com op=chat.completions.create actor=openai", false},
	"openai-responses": {openAIResponses, "host=api.openai.com op=responses.create actor=openai", true},
	"openai-vertex":    {openAIOnVertex, "host=aiplatform.googleapis.com op=chat.completions.create actor=developer", false},
	"anthropic":        {claudeDirect, "host=api.anthropic.com op=messages.create actor=anthropic", true},
	"anthropic-vertex": {claudeOnVertex, "host=us-east5-aiplatform.googleapis.com op=messages.create actor=reviewer", true},
	"google":           {geminiDirect, "host=generativelanguage.googleapis.com actor=gemini", true},
	"google-vertex":    {geminiOnVertex, "host=aiplatform.googleapis.com actor=reviewer", true},
}

type notes struct {
	Thought string
	Said    []string
	Cities  []string
	// Tokens is the output that the last reply reported.
	Tokens int64
}

// weather is the tool.
func (n *notes) weather(args []byte) (string, error) {
	var call struct{ City string }
	err := json.Unmarshal(args, &call)
	n.Cities = append(n.Cities, call.City)
	return "sunny in " + call.City, err
}

// TestMain lets the test binary be an agent, in a process that knows the rig only through its environment.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "agent" {
		os.Exit(m.Run())
	}
	var seen notes
	if err := agents[os.Args[2]].run(context.Background(), os.Args[3] == "streamed", &seen); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	_ = json.NewEncoder(os.Stdout).Encode(seen)
}

func runAgent(t *testing.T, rig *harness.TestRig, name, mode string) (seen notes, stderr string, err error) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("Go 1.26 reads SSL_CERT_FILE only on Linux")
	}
	var errors strings.Builder
	cmd := rig.Command(os.Args[0], "agent", name, mode)
	cmd.Stderr = &errors
	out, err := cmd.Output()
	if err == nil {
		require.NoError(t, json.Unmarshal(out, &seen))
	}
	return seen, errors.String(), err
}

func requireWholeConversation(t *testing.T, rig *harness.TestRig, name, mode string) {
	t.Helper()
	seen, stderr, err := runAgent(t, rig, name, mode)
	require.NoError(t, err, stderr)
	want := notes{
		Said:   []string{"Let me look.", "It is sunny in both, at −5 °C and 30 °C."},
		Cities: []string{"Zürich", `São Paulo "centro"`},
		Tokens: 11,
	}
	if agents[name].thinks {
		want.Thought = "Both cities need a look-up."
	}
	assert.Equal(t, want, seen)
}

func TestToolConversation(t *testing.T) {
	for name, a := range agents {
		for _, mode := range []string{"streamed", "whole"} {
			t.Run(name+"/"+mode, func(t *testing.T) {
				t.Parallel()
				rig := harness.New(t, harness.World(script))
				requireWholeConversation(t, rig, name, mode)
				rig.RequireCount(2, "inference")
				rig.RequireCount(2, strings.Fields("inference status=200 "+a.filter)...)
			})
		}
	}
}

func TestSDKsRetryWhatTheyShould(t *testing.T) {
	for _, name := range []string{"openai-chat", "anthropic"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig := harness.New(t, harness.World(script))
			rig.Do("fault", "rate-limit", "inference")
			rig.Do("fault", "overloaded", "inference", "body~sunny")
			requireWholeConversation(t, rig, name, "streamed")
			rig.RequireCount(4, "inference")
		})
	}
}

func TestSDKsReportBrokenStreams(t *testing.T) {
	for name, want := range map[string]string{
		"openai-chat":      "The server had an error",
		"openai-responses": "response failed: server_error",
		"anthropic-vertex": "overloaded_error",
		"google":           "UNAVAILABLE",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig := harness.New(t, harness.World(script))
			rig.Do("fault", "stream-error", "inference")
			_, stderr, err := runAgent(t, rig, name, "streamed")
			require.Error(t, err)
			assert.Contains(t, stderr, want)
			requireWholeConversation(t, rig, name, "streamed")
		})
	}
}

func TestSDKsDoNotRetryAnExhaustedScript(t *testing.T) {
	for name := range agents {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig := harness.New(t)
			rig.Do("allow", "exhausted")
			_, stderr, err := runAgent(t, rig, name, "streamed")
			require.Error(t, err)
			assert.Contains(t, stderr, "400")
			rig.RequireCount(1, "inference")
			rig.RequireHas("inference", "rule=no-turn")
		})
	}
}
