package policy

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/suggest"
)

// Error codes in OpenShell's denial bodies.
const (
	CodeDenied    = "policy_denied"
	CodeBadTarget = "invalid_request_target"
)

// Refusal is why a request goes no further.
type Refusal struct {
	Status int
	// Code and Detail are for the client.
	Code, Detail string
	// Entry names the policy entry whose rules refused the request, if one did.
	Entry string
	// Rule and Hint are for the ledger.
	Rule, Hint string
}

// Refuse returns a refusal that tells the client and the ledger the same.
func Refuse(status int, code, rule, detail string) *Refusal {
	return &Refusal{Status: status, Code: code, Rule: rule, Detail: detail, Hint: detail}
}

// Decision is the outcome of Decide.
type Decision struct {
	// Refusal is nil if the request may go on.
	Refusal *Refusal
	// Audited is the refusal that "enforcement: audit" waived.
	Audited *Refusal

	engine  *Engine
	request *Request
	first   *endpoint // of those for this host and port
	views   []*view
	// allowing holds the endpoints that allow the request. Only they lend it a credential or an address.
	allowing []*view
}

// gather finds the endpoints that have a say. One that reads the body shuts out broader ones,
// so that no REST rule can allow what a GraphQL or MCP endpoint refuses.
func (d *Decision) gather() {
	r := d.request
	narrowest, narrowestReader := -1, -1
	for _, e := range d.engine.endpoints {
		if !e.serves(r) {
			continue
		}
		d.first = cmp.Or(d.first, e)
		if e.scope.path.resembles(r.Path) {
			d.views = append(d.views, e.view(r))
			if e.readsBody() {
				narrowestReader = max(narrowestReader, e.specificity)
			} else if e.scope.Contains(r) {
				narrowest = max(narrowest, e.specificity)
			}
		}
	}
	if narrowestReader < narrowest {
		d.views = slices.DeleteFunc(d.views, func(v *view) bool { return v.unreadable != nil })
		return
	}
	for _, v := range d.views {
		v.governs = v.governs && v.readsBody()
	}
}

// judge applies the rules. With waive set, endpoints that only audit allow everything.
func (d *Decision) judge(waive bool) *Refusal {
	d.allowing = nil
	if r := d.request; r.Path.hasEncodedSlash() && !slices.ContainsFunc(d.views, func(v *view) bool { return v.AllowEncodedSlash }) {
		return Refuse(http.StatusBadRequest, CodeBadTarget, "encoded-slash", "the path has an encoded slash, and the endpoint does not set allow_encoded_slash")
	}
	for _, v := range d.views {
		if refusal := d.restriction(v); refusal != nil && (!waive || !v.audits()) {
			return refusal
		}
	}
	for _, v := range d.views {
		if v.governs && (waive && v.audits() || !slices.ContainsFunc(v.calls, v.omits)) {
			d.allowing = append(d.allowing, v)
		}
	}
	if d.allowing == nil {
		return d.notAllowed()
	}
	return nil
}

func (v *view) omits(c call) bool {
	return !slices.ContainsFunc(v.allow, func(r *rule) bool { return r.permits(c) })
}

func (d *Decision) restriction(v *view) *Refusal {
	if v.unreadable != nil {
		return v.unreadable
	}
	for _, c := range v.calls {
		for _, rule := range v.deny {
			if rule.restricts(c) {
				return d.deny(v.endpoint, "deny-rule", "blocked by deny rule", fmt.Sprintf("%s matches the deny rule %q of %q", c, rule.text, v.entry))
			}
		}
	}
	return nil
}

func (d *Decision) notAllowed() *Refusal {
	const verdict = "not permitted by policy"
	i := slices.IndexFunc(d.views, func(v *view) bool { return v.governs })
	if i < 0 {
		return d.deny(d.first, "not-allowed", verdict, fmt.Sprintf("no endpoint for %s covers the path %s", d.request.Host, d.request.Path.Escaped))
	}
	v := d.views[i]
	c := v.calls[slices.IndexFunc(v.calls, v.omits)]
	hint := fmt.Sprintf("no rule of %q allows %s", v.entry, c)
	var texts []string
	for _, rule := range v.allow {
		if miss := rule.nearMiss(c); miss != "" {
			return d.deny(v.endpoint, "not-allowed", verdict, hint+"; "+miss)
		}
		texts = append(texts, rule.text)
	}
	nearest, _ := suggest.Nearest(c.String(), texts)
	return d.deny(v.endpoint, "not-allowed", verdict, fmt.Sprintf("%s; the nearest is %q", hint, nearest))
}

func (d *Decision) deny(e *endpoint, rule, verdict, hint string) *Refusal {
	detail := d.request.Method + " " + d.request.Path.Escaped + " " + verdict
	return &Refusal{Status: http.StatusForbidden, Code: CodeDenied, Detail: detail, Entry: e.entry, Rule: rule, Hint: hint}
}

// Spend takes an allowed request from the budget of every rule that it matches, or from none
// if one of them is used up. A broader rule with no budget therefore opens no way round.
func (d *Decision) Spend() *Refusal {
	type charge struct {
		*view
		rule *rule
		cost int
	}
	var charges []charge
	for _, v := range d.views {
		for _, rule := range v.allow {
			cost := 0
			for _, c := range v.calls {
				cost += rule.cost(c)
			}
			if cost > 0 {
				charges = append(charges, charge{v, rule, cost})
			}
		}
	}
	d.engine.spending.Lock()
	defer d.engine.spending.Unlock()
	for _, c := range charges {
		if c.rule.spent+c.cost <= *c.rule.budget {
			continue
		}
		refusal := d.deny(c.endpoint, "budget", fmt.Sprintf("exceeds the policy's budget (max_calls: %d)", *c.rule.budget),
			fmt.Sprintf("the rule %q of %q has max_calls: %d, and %d have been made", c.rule.text, c.entry, *c.rule.budget, c.rule.spent))
		if !c.audits() {
			return refusal
		}
		d.Audited = refusal
	}
	for _, c := range charges {
		c.rule.spent += c.cost
	}
	return nil
}

// Carries reports whether the policy lets a provider's credential go with this request. A provider that
// the policy binds goes only where it is bound. Any other needs endpoints of its own, which the caller checks.
func (d *Decision) Carries(provider string, hasEndpoints bool) bool {
	unbound := hasEndpoints && !slices.Contains(d.engine.Bindings(), provider)
	return slices.ContainsFunc(d.allowing, func(v *view) bool {
		return (v.Protocol != "" || v.UninspectedCredentials) && (unbound || v.Binding != nil && v.Binding.Provider == provider)
	})
}

// RewritesBody reports whether placeholders in the body are to be replaced.
func (d *Decision) RewritesBody() bool {
	return slices.ContainsFunc(d.allowing, func(v *view) bool { return v.RewriteBody })
}

// Reach returns the addresses that the request's host may resolve to.
func (d *Decision) Reach() Reach {
	var reach Reach
	for _, v := range d.allowing {
		reach.Private = reach.Private || !strings.Contains(v.Host, "*")
		for _, text := range v.AllowedIPs {
			parsed, _ := parseRange(text) // Parse has checked it
			reach.Ranges = append(reach.Ranges, parsed)
		}
	}
	return reach
}

// Describe returns the GraphQL root fields, MCP tools or JSON-RPC methods in the request,
// and whether it may change something.
func (d *Decision) Describe() (ops []string, write bool) {
	method := d.request.Method
	i := slices.IndexFunc(d.views, func(v *view) bool { return v.readsBody() && v.unreadable == nil })
	if i < 0 {
		return nil, method != http.MethodGet && method != http.MethodHead && method != http.MethodOptions
	}
	v := d.views[i]
	for _, c := range v.calls {
		ops = slices.Concat(ops, c.fields, c.tool.values)
		if c.rpcMethod != "" && c.tool.values == nil {
			ops = append(ops, c.rpcMethod)
		}
		write = write || c.operationType == "mutation" || c.rpcMethod == toolsCall || v.Protocol == JSONRPC
	}
	return ops, write
}
