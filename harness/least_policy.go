package harness

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/policy"
	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/ledger"
)

// hostProviders names the provider whose credential a host takes, where that is not its service's name.
var hostProviders = map[string]string{
	"api.openai.com": control.OpenAI, "api.anthropic.com": control.Anthropic, "generativelanguage.googleapis.com": control.Gemini,
}

// LeastPolicy returns, as YAML, the narrowest gateway policy that lets the matching requests through:
// exact paths and GraphQL fields, and no more writes than were made. If any request crossed the
// gateway, only those that did are counted.
func (r *Rig) LeastPolicy(f ledger.Filter) ([]byte, error) {
	if f.Service == ledger.Gateway {
		f.Service = "" // the service's own entry for the request says more
	}
	crossed := map[ledger.Call]int{}
	for e := range r.ledger.Find(ledger.Filter{Service: ledger.Gateway}) {
		if e.Rule == "" {
			crossed[wireOf(&e)]++
		}
	}
	usedGateway := r.ledger.Count(ledger.Filter{Service: ledger.Gateway}) > 0
	document := &policy.Document{Version: policy.Version, Network: map[string]policy.Entry{}}
	for e := range r.ledger.Find(f) {
		if r.services.named(e.Service) == nil || usedGateway && crossed[wireOf(&e)] == 0 {
			continue
		}
		if httpkit.IsLoopback(e.Host) {
			return nil, errors.New("a policy needs real host names, and this traffic went to a direct port")
		}
		crossed[wireOf(&e)]--
		entry := document.Network[e.Service]
		admit(endpointFor(&entry, &e), &e)
		document.Network[e.Service] = entry
	}
	return document.Marshal()
}

func wireOf(e *ledger.Entry) ledger.Call {
	return ledger.Call{Method: e.Method, Host: e.Host, Path: e.Path, Query: e.Query}
}

func endpointFor(entry *policy.Entry, e *ledger.Entry) *policy.Endpoint {
	protocol := policy.REST
	if e.Path == "/graphql" && e.Op != "" {
		protocol = policy.GraphQL
	}
	i := slices.IndexFunc(entry.Endpoints, func(p policy.Endpoint) bool { return p.Host == e.Host && p.Protocol == protocol })
	if i < 0 {
		i = len(entry.Endpoints)
		entry.Endpoints = append(entry.Endpoints, policy.Endpoint{Host: e.Host, Port: 443, Protocol: protocol})
	}
	return &entry.Endpoints[i]
}

// admit widens an endpoint just enough for one more request.
func admit(endpoint *policy.Endpoint, e *ledger.Entry) {
	if e.Actor != "" {
		endpoint.Binding = &policy.Binding{Provider: cmp.Or(hostProviders[e.Host], e.Service)}
	}
	match, calls := policy.Match{Method: e.Method, Path: policy.Literal(e.Path)}, 1
	if endpoint.Protocol == policy.GraphQL {
		fields := strings.Split(e.Op, ",")
		match, calls = policy.Match{OperationType: "query", Fields: slices.Compact(slices.Sorted(slices.Values(fields)))}, len(fields)
		if e.Write {
			match.OperationType = "mutation"
		}
	}
	endpoint.AllowEncodedSlash = endpoint.AllowEncodedSlash || e.RawPath != ""
	i := slices.IndexFunc(endpoint.Rules, func(rule policy.Rule) bool { return covers(rule.Allow, match) })
	if i < 0 {
		endpoint.Rules = slices.DeleteFunc(endpoint.Rules, func(rule policy.Rule) bool { return covers(match, rule.Allow) })
		i = len(endpoint.Rules)
		endpoint.Rules = append(endpoint.Rules, policy.Rule{Allow: match})
	}
	if allow := &endpoint.Rules[i].Allow; e.Write && e.Service != ledger.Inference {
		allow.MaxCalls = cmp.Or(allow.MaxCalls, new(int))
		*allow.MaxCalls += calls
	}
}

// covers reports whether rule a makes rule b needless. A budget is kept for each set of mutations.
func covers(a, b policy.Match) bool {
	if a.OperationType == "query" && b.OperationType == "query" {
		return !slices.ContainsFunc(b.Fields, func(field string) bool { return !slices.Contains(a.Fields, field) })
	}
	sameMethod := a.Method == b.Method || a.Method == http.MethodGet && b.Method == http.MethodHead
	return sameMethod && a.Path == b.Path && a.OperationType == b.OperationType && slices.Equal(a.Fields, b.Fields)
}

func runLedgerPolicy(_ context.Context, c call) error {
	f, err := c.rig.Filter(c.Args...)
	if err != nil {
		return err
	}
	text, err := c.rig.LeastPolicy(f)
	if err != nil {
		return err
	}
	_, err = c.out.Write(text)
	return err
}
