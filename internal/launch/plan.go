// Package launch runs an agent behind the gateway: it sets up what the run needs, judges the
// agent's event stream, and removes exactly what it set up. The review and the smoke runs share it.
package launch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/sandbox"
	"github.com/forgerig/forgerig/internal/suggest"
)

// The agents.
const (
	Bundled  = "bundled"
	OpenCode = "opencode"
)

// DefaultTimeout bounds an agent's run.
const DefaultTimeout = 8 * time.Minute

// Options is what a user chooses. The zero value is the bundled agent with Gemini 2.5 Pro on Vertex,
// in a temporary workspace.
type Options struct {
	Agent string
	// Sandbox is the kind of sandbox, and Image the user's own for a container.
	Sandbox, Image string
	// Gateway and Workspace come before OPENSHELL_GATEWAY and OPENSHELL_WORKSPACE. A workspace that is
	// named, or a gateway that takes OIDC, is configured already: nothing but the sandbox is created there.
	Gateway, Workspace string
	// Temporary asks for a new workspace even so.
	Temporary bool
	// Provider is the model's service: vertex, openai, anthropic or gemini.
	Provider, Model string
	Timeout         time.Duration
}

// service is somewhere that serves a model.
type service struct{ name, kind, keyVariable, defaultModel string }

// services starts with the default.
var services = []service{
	{"vertex", control.Vertex, "GOOGLE_VERTEX_AI_TOKEN", "gemini-2.5-pro"},
	{"openai", control.OpenAI, "OPENAI_API_KEY", "gpt-5"},
	{"anthropic", control.Anthropic, "ANTHROPIC_API_KEY", "claude-sonnet-4-5"},
	{"gemini", control.Gemini, "GEMINI_API_KEY", "gemini-2.5-pro"},
}

// Plan is a set of options that has been checked against the environment.
type Plan struct {
	Options
	// purpose starts the names of what is created.
	purpose string
	// target is nil where the gateway is to be started in this process.
	target *control.Target
	// provider holds the model's credential. It is nil in a configured workspace.
	provider *control.Provider
}

// NewPlan checks the options and reads the credentials. It sends no request.
func NewPlan(purpose string, options Options, getenv func(string) string) (*Plan, error) {
	p := &Plan{Options: options, purpose: purpose}
	p.Agent, p.Timeout = cmp.Or(p.Agent, Bundled), cmp.Or(p.Timeout, DefaultTimeout)
	p.Sandbox, p.Workspace = cmp.Or(p.Sandbox, getenv(sandbox.EnvKind)), cmp.Or(p.Workspace, getenv(control.EnvWorkspace))
	if p.Image != "" {
		p.Sandbox = cmp.Or(options.Sandbox, sandbox.Container)
	}
	if err := p.checkChoices(); err != nil {
		return nil, err
	}
	switch target, err := (control.Target{URL: p.Gateway}).Resolve(getenv); {
	case err == nil:
		p.target = &target
		if target.OIDC != nil {
			p.Workspace = cmp.Or(p.Workspace, control.DefaultWorkspace)
		}
	case !errors.Is(err, control.ErrNoGateway) || p.configured() || getenv(control.EnvClientID) != "":
		return nil, err
	}
	if !p.configured() {
		return p, p.readProvider(getenv)
	}
	if p.Provider != "" {
		return nil, fmt.Errorf("the workspace %q has its own provider and route: leave out --provider", p.Workspace)
	}
	return p, nil
}

func (p *Plan) configured() bool { return p.Workspace != "" && !p.Temporary }

func (p *Plan) checkChoices() error {
	switch {
	case p.Timeout < 0:
		return fmt.Errorf("the time limit %s is negative", p.Timeout)
	case p.Image != "" && p.Sandbox != sandbox.Container:
		return fmt.Errorf("an image needs a container sandbox, not a %s one", p.Sandbox)
	}
	return errors.Join(
		Choice("agent", p.Agent, Bundled, OpenCode),
		Choice("sandbox", cmp.Or(p.Sandbox, sandbox.Process), sandbox.Process, sandbox.Namespace, sandbox.Container),
	)
}

// Choice refuses a value that is not one of those known.
func Choice(what, value string, known ...string) error {
	if slices.Contains(known, value) {
		return nil
	}
	return fmt.Errorf("unknown %s %q%s", what, value, suggest.Hint(value, known))
}

// readProvider never picks a service by the keys that happen to be set: the code under review goes there.
func (p *Plan) readProvider(getenv func(string) string) error {
	var names []string
	for _, s := range services {
		names = append(names, s.name)
	}
	name := cmp.Or(p.Provider, names[0])
	if err := Choice("provider", name, names...); err != nil {
		return err
	}
	chosen := services[slices.Index(names, name)]
	var missing []string
	need := func(name string) string {
		value := strings.TrimSpace(getenv(name))
		if value == "" {
			missing = append(missing, name)
		}
		return value
	}
	p.Model = cmp.Or(p.Model, chosen.defaultModel)
	p.provider = &control.Provider{Name: chosen.name + "-" + p.purpose, Type: chosen.kind, Credential: need(chosen.keyVariable)}
	if chosen.kind == control.Vertex {
		p.provider.Config = map[string]string{
			control.VertexProject: need(control.VertexProject),
			control.VertexRegion:  cmp.Or(strings.TrimSpace(getenv(control.VertexRegion)), "global"),
		}
	}
	if missing != nil {
		return fmt.Errorf("the provider %s needs %s%s", chosen.name, strings.Join(missing, " and "), p.otherService(getenv))
	}
	return nil
}

// otherService is a hint for somebody who has chosen none.
func (p *Plan) otherService(getenv func(string) string) string {
	for _, s := range services[1:] {
		if p.Provider == "" && getenv(s.keyVariable) != "" {
			return fmt.Sprintf(" (to use %s, pass --provider %s)", s.keyVariable, s.name)
		}
	}
	return ""
}
