package launch

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"

	"github.com/forgerig/forgerig/internal/agent"
	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/sandbox"
)

const instructionsFile = "instructions.md"

// program is how an agent is started. Each reads its prompt from standard input, which has no limit on its size.
type program struct {
	path       string
	args       []string
	env, files map[string]string
}

// GitHubTool tells the model how it can call GitHub. It is empty for an agent that cannot.
func (s *Session) GitHubTool() string {
	switch {
	case s.plan.Agent == Bundled:
		return "the tool github_api"
	case s.hasGH():
		return "the command `gh api`, alone on its line and without --paginate"
	}
	return ""
}

// hasGH takes the user's own image at its word. Any other sandbox has the host's gh.
func (s *Session) hasGH() bool {
	_, err := exec.LookPath("gh")
	return err == nil || s.plan.Image != ""
}

func (s *Session) bundled(job Job) (program, error) {
	p := program{
		path:  "forgerig",
		args:  []string{"agent", "--model", s.route.Model, "--api", s.route.Protocol, "--system", instructionsFile, "--file", "-"},
		env:   map[string]string{},
		files: map[string]string{instructionsFile: job.Instructions},
	}
	if s.plan.Image != "" {
		return p, nil
	}
	var err error
	if p.path, err = os.Executable(); err != nil {
		return p, fmt.Errorf("find the bundled agent: %w", err)
	}
	return p, nil
}

type openCodeConfig struct {
	Share    string                      `json:"share"`
	Snapshot bool                        `json:"snapshot"`
	Provider map[string]openCodeProvider `json:"provider"`
	Agent    map[string]openCodeAgent    `json:"agent"`
}

type openCodeProvider struct {
	NPM     string              `json:"npm"`
	Options map[string]string   `json:"options"`
	Models  map[string]struct{} `json:"models"`
}

type openCodeAgent struct {
	Disable    bool            `json:"disable,omitempty"`
	Mode       string          `json:"mode,omitempty"`
	Prompt     string          `json:"prompt,omitempty"`
	Permission json.RawMessage `json:"permission,omitempty"`
}

func (s *Session) openCode(job Job) (program, error) {
	const configFile = "opencode-config.json"
	sdk := "@ai-sdk/openai-compatible"
	if s.route.Protocol == control.ProtocolMessages {
		sdk = "@ai-sdk/anthropic"
	}
	// The last rule that matches wins, so the order of these keys matters.
	permission := `{"*":"deny","read":"allow"}`
	if job.Policy != nil && s.hasGH() {
		permission = `{"*":"deny","read":"allow","bash":{"*":"deny","gh api *":"allow"}}`
	}
	config, err := json.Marshal(openCodeConfig{
		Share: "disabled",
		Provider: map[string]openCodeProvider{"gateway": {
			NPM:     sdk,
			Options: map[string]string{"baseURL": agent.DefaultBaseURL, "apiKey": "unused"},
			Models:  map[string]struct{}{s.route.Model: {}},
		}},
		Agent: map[string]openCodeAgent{
			"title": {Disable: true},
			// By reference, since OpenCode would expand any {env:...} or {file:...} in text that stood here.
			s.plan.purpose: {Mode: "primary", Prompt: "{file:./" + instructionsFile + "}", Permission: json.RawMessage(permission)},
		},
	})
	return program{
		path: "opencode",
		args: []string{"run", "--format", "json", "--model", "gateway/" + s.route.Model, "--agent", s.plan.purpose},
		env: map[string]string{
			"OPENCODE_CONFIG": sandbox.Root + "/" + configFile,
			// These stop requests that the gateway would only deny.
			"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_offline": "true",
		},
		files: map[string]string{configFile: string(config), instructionsFile: job.Instructions},
	}, err
}
