// Package provider knows, for each type of provider, where its credential may go and how its models are called.
package provider

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/policy"
	"github.com/forgerig/forgerig/internal/suggest"
)

// kind is what a type of provider has by default.
type kind struct {
	env       []string
	endpoints []string
	config    []string
	baseURL   string
	// headers and parameters are where the service takes a credential. A Generic one may go anywhere.
	headers, parameters []string
}

var kinds = map[string]kind{
	control.GitHub: {
		env: []string{"GITHUB_TOKEN", "GH_TOKEN"}, headers: []string{"Authorization"},
		endpoints: []string{"api.github.com", "github.com", "uploads.github.com", "raw.githubusercontent.com", "codeload.github.com"},
	},
	control.OpenAI: {
		env: []string{"OPENAI_API_KEY"}, headers: []string{"Authorization", "Api-Key"},
		config: []string{control.BaseURL}, baseURL: "https://api.openai.com/v1",
	},
	control.Anthropic: {
		env: []string{"ANTHROPIC_API_KEY"}, headers: []string{"X-Api-Key", "Authorization"},
		config: []string{control.BaseURL}, baseURL: "https://api.anthropic.com/v1",
	},
	control.Gemini: {
		env: []string{"GEMINI_API_KEY"}, headers: []string{"X-Goog-Api-Key", "Authorization"}, parameters: []string{"key"},
		config: []string{control.BaseURL}, baseURL: "https://generativelanguage.googleapis.com/v1beta/openai",
	},
	control.Vertex: {
		env: []string{"GOOGLE_VERTEX_AI_TOKEN"}, headers: []string{"Authorization"},
		config: []string{control.VertexProject, control.VertexRegion},
	},
	control.Generic: {},
}

// Types lists the types of provider.
func Types() []string { return slices.Sorted(maps.Keys(kinds)) }

// DefaultEnv returns the variables that hold a type's credential, if it has any by default.
func DefaultEnv(providerType string) []string { return kinds[providerType].env }

// Provider is a checked control.Provider with its defaults filled in, and without its credential.
type Provider struct {
	control.Provider
	kind   kind
	base   *url.URL // nil unless it serves models
	scopes []policy.Scope
}

var (
	envName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// cloudName keeps a project or region from changing the host or path that it is put in.
	cloudName = regexp.MustCompile(`^(?:[a-z0-9.-]+:)?[a-z0-9][a-z0-9-]*$`)
)

// New checks a provider's settings.
func New(settings control.Provider) (*Provider, error) {
	k, known := kinds[settings.Type]
	if !known {
		return nil, fmt.Errorf("unknown provider type %q%s", settings.Type, suggest.Hint(settings.Type, Types()))
	}
	p := &Provider{Provider: settings, kind: k}
	p.Credential = ""
	if err := errors.Join(p.setEnv(), p.setBase()); err != nil {
		return nil, err
	}
	if len(p.Endpoints) == 0 {
		p.Endpoints = p.defaultEndpoints()
	}
	for _, endpoint := range p.Endpoints {
		scope, err := parseEndpoint(endpoint)
		if err != nil {
			return nil, fmt.Errorf("the endpoint %q is not HOST[:PORT][/PATH]: %w", endpoint, err)
		}
		p.scopes = append(p.scopes, scope)
	}
	return p, nil
}

func (p *Provider) setEnv() error {
	if len(p.Env) == 0 {
		p.Env = p.kind.env
	}
	if len(p.Env) == 0 {
		return errors.New("a generic provider needs the name of a variable to hold its placeholder")
	}
	if slices.ContainsFunc(p.Env, func(name string) bool { return !envName.MatchString(name) }) {
		return errors.New("a variable's name is letters, digits and underscores") // not quoted: it may be the secret, misplaced
	}
	return nil
}

func (p *Provider) setBase() error {
	for _, key := range slices.Sorted(maps.Keys(p.Config)) {
		if !slices.Contains(p.kind.config, key) {
			return fmt.Errorf("a %s provider has no setting %q%s", p.Type, key, suggest.Hint(key, p.kind.config))
		}
	}
	base := cmp.Or(p.Config[control.BaseURL], p.kind.baseURL)
	if p.Type == control.Vertex {
		project, region := p.Config[control.VertexProject], cmp.Or(p.Config[control.VertexRegion], "global")
		if !cloudName.MatchString(project) {
			return fmt.Errorf("%s must be a Google Cloud project id, not %q", control.VertexProject, project)
		}
		if !cloudName.MatchString(region) || strings.Contains(region, ":") {
			return fmt.Errorf("%s must be a region such as global or us-east5, not %q", control.VertexRegion, region)
		}
		base = "https://" + vertexHost(region) + "/projects/" + project + "/locations/" + region
	}
	if base == "" {
		return nil
	}
	u, err := url.Parse(strings.TrimRight(base, "/"))
	if err != nil || u.User != nil || u.RawQuery != "" || u.Scheme != "https" && (u.Scheme != "http" || u.Hostname() != policy.LoopbackHost) {
		return fmt.Errorf("%s must be a plain https URL, or http://%s:PORT", control.BaseURL, policy.LoopbackHost)
	}
	p.base = u
	return policy.CheckHost(u.Hostname())
}

func vertexHost(region string) string {
	switch region {
	case "global":
		return "aiplatform.googleapis.com"
	case "us", "eu":
		return "aiplatform." + region + ".rep.googleapis.com"
	}
	return region + "-aiplatform.googleapis.com"
}

func (p *Provider) defaultEndpoints() []string {
	switch {
	case p.Type == control.Vertex: // the token may well open other projects too
		return []string{p.base.Host + "/*/projects/" + p.Config[control.VertexProject] + "/**"}
	case p.base != nil:
		return []string{p.base.Host}
	}
	return p.kind.endpoints
}

func parseEndpoint(endpoint string) (policy.Scope, error) {
	authority, path := endpoint, ""
	if i := strings.Index(endpoint, "/"); i >= 0 {
		authority, path = endpoint[:i], endpoint[i:]
	}
	host, portText, hasPort := strings.Cut(authority, ":")
	port, err := strconv.ParseUint(portText, 10, 16)
	if !hasPort {
		port = 443
	} else if err != nil {
		return policy.Scope{}, errors.New("it has a scheme, or a bad port")
	}
	return policy.NewScope(host, []int{int(port)}, path)
}

// Covers reports whether a request is within the provider's own endpoints. With none, every request is.
func (p *Provider) Covers(r *policy.Request) bool {
	return len(p.scopes) == 0 || slices.ContainsFunc(p.scopes, func(s policy.Scope) bool { return s.Contains(r) })
}

// ServesModels reports whether the provider can be the target of a route.
func (p *Provider) ServesModels() bool { return p.base != nil }

// TakesHeader reports whether the credential belongs in a header, given by its canonical name.
func (p *Provider) TakesHeader(name string) bool {
	return slices.Contains(p.kind.headers, name) || p.TakesAnywhere() && name != "Cookie"
}

// TakesParameter reports whether the credential belongs in a query parameter.
func (p *Provider) TakesParameter(name string) bool {
	return slices.Contains(p.kind.parameters, name) || p.TakesAnywhere()
}

// TakesAnywhere reports whether the credential may also go in the path or body. A known service
// would store it there as content, for anybody to read.
func (p *Provider) TakesAnywhere() bool { return p.Type == control.Generic }
