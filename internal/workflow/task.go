// Package workflow runs a task document: one agent, in one sandbox, behind a gateway.
package workflow

import (
	"cmp"
	"time"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/policy"
)

// Version is the format version of task documents and of execution records.
const Version = 1

// Task is a task document. Load reads one, and Go code may build one.
type Task struct {
	Version   int        `yaml:"version"`
	Name      string     `yaml:"name"`
	Target    Target     `yaml:"target"`
	Inference *Inference `yaml:"inference"`
	Sandbox   Sandbox    `yaml:"sandbox"`
	Agent     Agent      `yaml:"agent"`
	Source    *Source    `yaml:"source"`
	Payloads  []Payload  `yaml:"payloads"`
	Outputs   []Output   `yaml:"outputs"`
}

// Target is where the task runs.
type Target struct {
	// Gateway is a URL, or "openshell" for the gateway in FORGERIG_GATEWAY_URL, which is the default.
	Gateway      string        `yaml:"gateway"`
	Workspace    string        `yaml:"workspace"`
	Registration *Registration `yaml:"registration"`
}

// Registration connects straight to a managed gateway. The client's secret is never part of it.
type Registration struct {
	Endpoint string `yaml:"endpoint"`
	OIDC     struct {
		Issuer   string `yaml:"issuer"`
		ClientID string `yaml:"clientId"`
		Audience string `yaml:"audience"`
	} `yaml:"oidc"`
}

// Inference is the route that the task needs. It is only read if the workspace has it; setting it takes an admin.
type Inference struct {
	Route    string        `yaml:"route"` // inference.local if empty
	Provider string        `yaml:"provider"`
	Model    string        `yaml:"model"`
	Timeout  time.Duration `yaml:"timeout"`
	Verify   *bool         `yaml:"verify"` // true if nil
}

// Sandbox is what the agent runs in.
type Sandbox struct {
	Image     string            `yaml:"image"`
	Providers []string          `yaml:"providers"`
	Policy    Policy            `yaml:"policy"`
	Env       map[string]string `yaml:"env"`
	// Keep and TTY are read so that Load can refuse them by name.
	Keep bool `yaml:"keep"`
	TTY  bool `yaml:"tty"`
}

// Policy is the sandbox's policy. With none, only inference.local is reachable.
type Policy struct {
	File string `yaml:"file"`
	// Document is what Apply uses. Load reads it from File.
	Document *policy.Document `yaml:"-"`
}

// Agent is the command.
type Agent struct {
	// Type is the program.
	Type    string        `yaml:"type"`
	Args    []string      `yaml:"args"`
	Timeout time.Duration `yaml:"timeout"`
}

// Source is a git repository that is checked out on the host and placed in the sandbox.
type Source struct {
	Repo        string `yaml:"repo"`
	Ref         string `yaml:"ref"`
	Destination string `yaml:"destination"`
	Submodules  bool   `yaml:"submodules"`
}

// Payload is a file or folder that is placed below /sandbox.
type Payload struct {
	// Source is a path on the host. If it is empty, Content is the file.
	Source      string `yaml:"source"`
	Content     string `yaml:"content"`
	Destination string `yaml:"destination"`
}

// Output is a file or folder below /sandbox that is fetched into the output folder.
type Output struct {
	Source      string `yaml:"source"`
	Destination string `yaml:"destination"`
	Required    *bool  `yaml:"required"` // true if nil
}

// Resolve returns the gateway and workspace to use. The arguments, as from flags, come before
// OPENSHELL_GATEWAY and OPENSHELL_WORKSPACE, and those before the document.
func (t Target) Resolve(gateway, workspace string, getenv func(string) string) (control.Target, string, error) {
	target := control.Target{URL: cmp.Or(gateway, getenv(control.EnvGateway))}
	if r := t.Registration; r != nil && (target.URL == "" || target.URL == r.Endpoint || target.URL == t.Gateway) {
		target.URL = r.Endpoint
		target.OIDC = &control.OIDC{Issuer: r.OIDC.Issuer, ClientID: r.OIDC.ClientID, Audience: r.OIDC.Audience}
	}
	target.URL = cmp.Or(target.URL, t.Gateway)
	target, err := target.Resolve(getenv)
	return target, cmp.Or(workspace, getenv(control.EnvWorkspace), t.Workspace, control.DefaultWorkspace), err
}
