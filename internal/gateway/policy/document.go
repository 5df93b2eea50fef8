// Package policy reads OpenShell's policy YAML, and decides which requests a sandbox may make.
package policy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/forgerig/forgerig/internal/yamldoc"
)

// Version is the format version of a policy document.
const Version = 1

// Host names that the gateway answers for itself.
const (
	// InferenceHost leads to the workspace's model, whatever the policy says.
	InferenceHost = "inference.local"
	// LoopbackHost leads to 127.0.0.1 on the gateway's host, on the ports that the policy names.
	LoopbackHost = "host.openshell.internal"
)

// The protocols whose requests can be inspected.
const (
	REST    = "rest"
	GraphQL = "graphql"
	MCP     = "mcp"
	JSONRPC = "json-rpc"
)

// The presets for Endpoint.Access.
const (
	ReadOnly  = "read-only"
	ReadWrite = "read-write"
	Full      = "full"
)

// The values of Endpoint.Enforcement.
const (
	Enforce = "enforce"
	Audit   = "audit"
)

// Document is a policy. With no entries, it denies everything.
type Document struct {
	Version    int         `yaml:"version"`
	Filesystem *Filesystem `yaml:"filesystem_policy,omitempty"`
	Landlock   *Landlock   `yaml:"landlock,omitempty"`
	Process    *Process    `yaml:"process,omitempty"`

	Network     map[string]Entry `yaml:"network_policies,omitempty"`
	Middlewares json.RawMessage  `yaml:"network_middlewares,omitempty"`

	// Unenforced is set by Parse. It names each key that has no effect, for the caller to show.
	Unenforced []string `yaml:"-"`
}

// Filesystem is read so that OpenShell's policies load. It is not enforced.
type Filesystem struct {
	IncludeWorkdir bool     `yaml:"include_workdir,omitempty"`
	ReadOnly       []string `yaml:"read_only,omitempty"`
	ReadWrite      []string `yaml:"read_write,omitempty"`
}

// Landlock is read so that OpenShell's policies load. It is not enforced.
type Landlock struct {
	Compatibility string `yaml:"compatibility,omitempty"`
}

// Process is read so that OpenShell's policies load. It is not enforced.
type Process struct {
	User  string `yaml:"run_as_user,omitempty"`
	Group string `yaml:"run_as_group,omitempty"`
}

// Entry is a named group of endpoints.
type Entry struct {
	Name      string     `yaml:"name,omitempty"` // the entry's key if empty
	Endpoints []Endpoint `yaml:"endpoints"`
	Binaries  []Binary   `yaml:"binaries,omitempty"`
}

// Binary is a glob for programs that may use an entry, themselves or through those that they start.
type Binary struct {
	Path string `yaml:"path"`
}

// Endpoint says what may be asked of one host.
type Endpoint struct {
	Host  string `yaml:"host"`
	Port  int    `yaml:"port,omitempty"`
	Ports []int  `yaml:"ports,omitempty,flow"`
	// Path narrows the endpoint, and its credential binding, to a part of the host.
	// For GraphQL it is /graphql and /api/graphql if empty.
	Path string `yaml:"path,omitempty"`
	// Protocol may be empty, to allow every HTTP request.
	Protocol    string   `yaml:"protocol,omitempty"`
	TLS         string   `yaml:"tls,omitempty"`
	Enforcement string   `yaml:"enforcement,omitempty"` // Enforce if empty
	Binding     *Binding `yaml:"credential_binding,omitempty,flow"`
	Access      string   `yaml:"access,omitempty"`
	Rules       []Rule   `yaml:"rules,omitempty"`
	DenyRules   []Match  `yaml:"deny_rules,omitempty"`

	AllowedIPs             []string       `yaml:"allowed_ips,omitempty,flow"`
	AllowEncodedSlash      bool           `yaml:"allow_encoded_slash,omitempty"`
	RewriteBody            bool           `yaml:"request_body_credential_rewrite,omitempty"`
	UninspectedCredentials bool           `yaml:"allow_uninspected_credentials,omitempty"`
	PersistedQueries       string         `yaml:"persisted_queries,omitempty"`
	GraphQLMaxBodyBytes    int            `yaml:"graphql_max_body_bytes,omitempty"`
	MCP                    MCPOptions     `yaml:"mcp,omitempty"`
	JSONRPC                JSONRPCOptions `yaml:"json_rpc,omitempty"`

	Unsupported `yaml:",inline"`
}

// MCPOptions tunes an MCP endpoint.
type MCPOptions struct {
	MaxBodyBytes int `yaml:"max_body_bytes,omitempty"`
	// StrictToolNames is true if nil.
	StrictToolNames *bool `yaml:"strict_tool_names,omitempty"`
	// AllMethods allows MCP's own methods without a rule each, and every tool unless a rule names some.
	AllMethods bool `yaml:"allow_all_known_mcp_methods,omitempty"`
}

// JSONRPCOptions tunes a JSON-RPC endpoint.
type JSONRPCOptions struct {
	MaxBodyBytes int `yaml:"max_body_bytes,omitempty"`
}

// Unsupported holds the endpoint keys that Parse refuses by name.
type Unsupported struct {
	RewriteWebsocket  bool            `yaml:"websocket_credential_rewrite,omitempty"`
	CredentialSigning string          `yaml:"credential_signing,omitempty"`
	SigningService    string          `yaml:"signing_service,omitempty"`
	SigningRegion     string          `yaml:"signing_region,omitempty"`
	RegisteredQueries json.RawMessage `yaml:"graphql_persisted_queries,omitempty"`
}

// Binding names the provider whose credential may be sent to an endpoint.
type Binding struct {
	Provider string `yaml:"provider"`
}

// Rule allows the requests that it matches.
type Rule struct {
	Allow Match `yaml:"allow,flow"`
}

// Match describes requests. Every condition that is set must hold.
type Match struct {
	// Method is the HTTP method for REST, and the JSON-RPC method for MCP and JSON-RPC.
	Method string             `yaml:"method,omitempty"`
	Path   string             `yaml:"path,omitempty"`
	Query  map[string]Matcher `yaml:"query,omitempty"`

	OperationType string   `yaml:"operation_type,omitempty"`
	OperationName string   `yaml:"operation_name,omitempty"`
	Fields        []string `yaml:"fields,omitempty"`

	// Tool is the name in an MCP tools/call.
	Tool *Matcher `yaml:"tool,omitempty"`
	// Params is the long way to write Tool.
	Params struct {
		Name *Matcher `yaml:"name,omitempty"`
	} `yaml:"params,omitempty"`

	// Body holds conditions on the JSON body, by dotted field. A star stands for every item.
	Body map[string]Matcher `yaml:"body,omitempty"`
	// MaxCalls is how many matching calls one sandbox may make. Nil is no limit.
	MaxCalls *int `yaml:"max_calls,omitempty"`
}

// Matcher is a condition on a value. In YAML it is one glob, or a mapping.
type Matcher struct {
	// Any lists globs, of which the value must match one.
	Any []string `yaml:"any,omitempty"`
	// Regexp is another way to match: an RE2 expression that is found anywhere in the value.
	Regexp string `yaml:"regexp,omitempty"`
	// Optional also matches a request that lacks the value. On its own, it matches no other.
	Optional bool `yaml:"optional,omitempty"`
}

// OneOf returns a Matcher for any of the globs.
func OneOf(globs ...string) Matcher { return Matcher{Any: globs} }

// SetShorthand implements yamldoc.Shorthand.
func (m *Matcher) SetShorthand(glob string) error {
	m.Any = []string{glob}
	return nil
}

// MarshalYAML implements yaml.Marshaler.
func (m Matcher) MarshalYAML() (any, error) {
	if len(m.Any) == 1 && !m.Optional && m.Regexp == "" {
		return m.Any[0], nil
	}
	type plain Matcher
	return plain(m), nil
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`)

// Literal returns the glob that matches exactly text.
func Literal(text string) string { return globEscaper.Replace(text) }

// Programs returns the paths under binaries, of every entry.
func (d *Document) Programs() []string {
	var paths []string
	for _, entry := range d.Network {
		for _, binary := range entry.Binaries {
			paths = append(paths, binary.Path)
		}
	}
	return paths
}

// ForAnyProgram returns a copy without binaries, for a sandbox that cannot tell programs apart.
func (d *Document) ForAnyProgram() *Document {
	open := *d
	open.Network = map[string]Entry{}
	for key, entry := range d.Network {
		entry.Binaries = nil
		open.Network[key] = entry
	}
	return &open
}

// Marshal returns the document as YAML that Parse reads back.
func (d *Document) Marshal() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(d); err != nil {
		return nil, fmt.Errorf("encode policy: %w", err)
	}
	return out.Bytes(), nil
}

// Load reads and checks a policy file.
func Load(path string) (*Document, error) {
	source, err := yamldoc.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(source)
}

// Parse reads and checks a policy. Each mistake is reported with its file and line.
func Parse(source yamldoc.Source) (*Document, error) {
	document := &Document{}
	doc, err := yamldoc.Decode(source, document)
	if err != nil {
		return nil, err
	}
	checker{doc, document}.check()
	if err := doc.Err(); err != nil {
		return nil, err
	}
	return document, nil
}
