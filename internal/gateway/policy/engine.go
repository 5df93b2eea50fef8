package policy

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/internal/suggest"
)

// defaultMaxBodyBytes is how much of a GraphQL or JSON-RPC body is inspected, unless the endpoint says.
const defaultMaxBodyBytes = 64 << 10

// defaultGraphQLPath keeps a REST call that is dressed as a GraphQL query from passing for one.
const defaultGraphQLPath = "{/graphql,/api/graphql}"

// Engine applies one policy to one sandbox, whose budgets it keeps. It is safe for concurrent use.
type Engine struct {
	endpoints []*endpoint
	spending  sync.Mutex
}

type endpoint struct {
	*Endpoint
	entry       string
	programs    []glob // nil for any
	scope       Scope
	specificity int
	allow, deny []*rule
}

// Compile prepares a document that came from Parse.
func Compile(d *Document) *Engine {
	engine := &Engine{}
	for _, key := range slices.Sorted(maps.Keys(d.Network)) {
		entry := d.Network[key]
		for i := range entry.Endpoints {
			e := newEndpoint(cmp.Or(entry.Name, key), &entry.Endpoints[i])
			for _, binary := range entry.Binaries {
				e.programs = append(e.programs, newGlob(binary.Path, '/', false))
			}
			engine.endpoints = append(engine.endpoints, e)
		}
	}
	return engine
}

func newEndpoint(entry string, source *Endpoint) *endpoint {
	path := source.Path
	e := &endpoint{Endpoint: source, entry: entry, specificity: len(strings.ReplaceAll(path, "*", ""))}
	if path == "" && source.Protocol == GraphQL {
		path, e.specificity = defaultGraphQLPath, len("/api/graphql")
	}
	e.scope, _ = NewScope(source.Host, source.ports(), path) // Parse has checked the globs
	for _, m := range allowRules(source) {
		e.allow = append(e.allow, newRule(m, cmp.Or(source.Protocol, REST)))
	}
	for _, m := range source.DenyRules {
		e.deny = append(e.deny, newRule(m, source.Protocol))
	}
	return e
}

// Bindings returns the providers that the policy binds to endpoints.
func (e *Engine) Bindings() []string {
	var providers []string
	for _, endpoint := range e.endpoints {
		if endpoint.Binding != nil && !slices.Contains(providers, endpoint.Binding.Provider) {
			providers = append(providers, endpoint.Binding.Provider)
		}
	}
	return providers
}

// serves reports whether the endpoint is for a request's host, port and program.
func (e *endpoint) serves(r *Request) bool {
	return e.scope.connects(r.Host, r.Port) &&
		(e.programs == nil || slices.ContainsFunc(r.Programs, func(program string) bool { return matchesAny(e.programs, program) }))
}

// Connect decides on a tunnel, by the request's host, port and programs. It returns nil to allow it.
func (e *Engine) Connect(r *Request) *Refusal {
	if slices.ContainsFunc(e.endpoints, func(e *endpoint) bool { return e.serves(r) }) {
		return nil
	}
	target := fmt.Sprintf("%s:%d", r.Host, r.Port)
	refusal := Refuse(http.StatusForbidden, CodeDenied, "host-not-allowed", "CONNECT "+target+" not permitted by policy")
	var named []string
	for _, endpoint := range e.endpoints {
		if endpoint.scope.connects(r.Host, r.Port) {
			program := cmp.Or(strings.Join(r.Programs, " or "), "the program, which could not be identified")
			refusal.Rule, refusal.Hint = "program-not-allowed", fmt.Sprintf("the binaries of %q do not include %s", endpoint.entry, program)
			return refusal
		}
		for _, port := range endpoint.ports() {
			named = append(named, fmt.Sprintf("%s:%d", endpoint.Host, port))
		}
	}
	refusal.Hint = "the policy has no endpoint for " + target + suggest.Hint(target, slices.Compact(slices.Sorted(slices.Values(named))))
	return refusal
}

// Decide judges a request. It takes nothing from any budget; Spend does.
func (e *Engine) Decide(r *Request) *Decision {
	d := &Decision{engine: e, request: r}
	if d.Refusal = e.Connect(r); d.Refusal != nil {
		return d
	}
	d.gather()
	if d.Refusal = d.judge(false); d.Refusal != nil && slices.ContainsFunc(d.views, func(v *view) bool { return v.audits() }) {
		if enforced := d.judge(true); enforced == nil {
			d.Audited, d.Refusal = d.Refusal, nil
		} else {
			d.Refusal = enforced
		}
	}
	return d
}

// view is a request as one endpoint understands it.
type view struct {
	*endpoint
	calls []call
	// unreadable is set if the request is not in the endpoint's protocol.
	unreadable *Refusal
	// governs is false for an endpoint that can only restrict the request, and not allow it.
	governs bool
}

func (v *view) audits() bool { return v.Enforcement == Audit }

func (e *endpoint) readsBody() bool { return e.Protocol != "" && e.Protocol != REST }

func (e *endpoint) view(r *Request) *view {
	v := &view{endpoint: e, governs: e.scope.Contains(r) && (e.AllowEncodedSlash || !r.Path.hasEncodedSlash())}
	var err error
	code := "invalid_jsonrpc_request"
	if e.Protocol == GraphQL {
		code = "invalid_graphql_request"
	}
	limit := cmp.Or(e.GraphQLMaxBodyBytes, e.MCP.MaxBodyBytes, e.JSONRPC.MaxBodyBytes, defaultMaxBodyBytes)
	switch {
	case !e.readsBody():
		v.calls = []call{{Request: r}}
	case len(r.Body) > limit:
		err = fmt.Errorf("the body is over the endpoint's limit of %d bytes", limit)
	case e.Protocol == GraphQL:
		v.calls, err = graphQLCalls(r)
	case e.Protocol == MCP && len(r.Body) == 0 && (r.Method == http.MethodGet || r.Method == http.MethodDelete):
		// These open the server's stream and end the session. With no path, they would open the whole
		// host; MCP clients take a 405 to mean that the server has neither.
		if e.Path == "" {
			v.unreadable = Refuse(http.StatusMethodNotAllowed, CodeDenied, "not-allowed", "an mcp endpoint needs a path to allow "+r.Method)
		}
	default:
		v.calls, err = rpcCalls(r, e.Endpoint)
	}
	if err != nil {
		v.unreadable = Refuse(http.StatusBadRequest, code, strings.ReplaceAll(code, "_", "-"), err.Error())
	}
	return v
}
