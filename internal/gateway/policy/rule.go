package policy

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// call is one thing that a request asks for: the request itself for REST, else one operation or message in it.
type call struct {
	*Request

	operationType, operationName string
	fields                       []string

	rpcMethod string
	message   gjson.Result
	tool      readings
}

func (c call) String() string {
	switch {
	case c.operationType != "":
		return c.operationType + " " + strings.Join(c.fields, ", ")
	case c.rpcMethod != "":
		return strings.Join(append([]string{c.rpcMethod}, c.tool.values...), " ")
	}
	return c.Method + " " + c.Path.Escaped
}

func (c call) bodyReadings(field string) readings {
	path := strings.Split(field, ".")
	body, readable := c.message, true
	if !body.Exists() {
		body, readable = c.json()
	}
	found := c.shadows(path[0])
	found.missing, found.unreadable = false, found.unreadable || !readable
	found.read(body, path)
	return found
}

// condition is one part of a rule. Asked loosely, it says whether any server might read the call so.
type condition struct {
	key   string
	holds func(c call, loosely bool) bool
}

// rule is a compiled Match.
type rule struct {
	text       string
	conditions []condition
	fields     *matcher
	budget     *int
	spent      int // guarded by Engine.spending
}

func newRule(m Match, protocol string) *rule {
	r := &rule{budget: m.MaxCalls}
	add := func(key string, holds func(call, bool) bool) {
		r.conditions = append(r.conditions, condition{key, holds})
	}
	text := func(key, pattern string, of func(call) string) {
		if pattern != "" {
			compiled := newMatcher(OneOf(pattern))
			add(key, func(c call, loosely bool) bool { return compiled.holds(readings{values: []string{of(c)}}, loosely) })
		}
	}
	values := func(key string, m Matcher, of func(call) readings) {
		compiled := newMatcher(m)
		add(key, func(c call, loosely bool) bool { return compiled.holds(of(c), loosely) })
	}

	switch protocol {
	case REST:
		r.text = m.Method + " " + m.Path
		method, path := strings.ToUpper(m.Method), newPathGlob(m.Path)
		add("", func(c call, loosely bool) bool {
			return (method == "*" || method == c.Method || method == http.MethodGet && c.Method == http.MethodHead) &&
				(path.matches(c.Path) || loosely && path.resembles(c.Path))
		})
	case GraphQL:
		r.text = strings.TrimSpace(m.OperationType + " " + strings.Join(m.Fields, ", "))
		text("", m.OperationType, func(c call) string { return c.operationType })
		text("operation_name", m.OperationName, func(c call) string { return c.operationName })
		if m.Fields != nil {
			r.fields = new(newMatcher(OneOf(m.Fields...)))
			values("fields", OneOf(m.Fields...), func(c call) readings { return readings{values: c.fields} })
		}
	default:
		r.text = cmp.Or(m.Method, toolsCall)
		text("", r.text, func(c call) string { return c.rpcMethod })
		if tool := m.tool(); tool != nil {
			values("tool", *tool, func(c call) readings { return c.tool })
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Query)) {
		values("query."+name, m.Query[name], func(c call) readings { return c.queryReadings(name) })
	}
	for _, field := range slices.Sorted(maps.Keys(m.Body)) {
		values("body."+field, m.Body[field], func(c call) readings { return c.bodyReadings(field) })
	}
	return r
}

// unmet returns the index of the first condition that does not hold, or -1.
func (r *rule) unmet(c call, loosely bool) int {
	return slices.IndexFunc(r.conditions, func(part condition) bool { return !part.holds(c, loosely) })
}

func (r *rule) permits(c call) bool { return r.unmet(c, false) < 0 }

func (r *rule) restricts(c call) bool { return r.permits(c) || r.unmet(c, true) < 0 }

// cost is what a call takes from the rule's budget. Aliases run a GraphQL field many times in one call.
func (r *rule) cost(c call) int {
	if r.budget == nil || !r.restricts(c) {
		return 0
	}
	runs := 0
	for _, field := range c.fields {
		if r.fields == nil || r.fields.resembles(field) {
			runs++
		}
	}
	return max(runs, 1)
}

// nearMiss explains why a rule for the same method and path, or the like, did not allow the call.
func (r *rule) nearMiss(c call) string {
	if i := r.unmet(c, false); i > 0 {
		return fmt.Sprintf("the rule %q would, but its condition on %s is not met", r.text, r.conditions[i].key)
	}
	return ""
}

// allowRules returns an endpoint's rules, with its presets spelled out.
func allowRules(e *Endpoint) []Match {
	var matches []Match
	for _, r := range e.Rules {
		matches = append(matches, r.Allow)
	}
	if e.MCP.AllMethods {
		matches = append(matches, mcpProfile(e)...)
	}
	if e.Protocol == "" || e.Access == Full {
		return append(matches, Match{Method: "*", Path: "**", OperationType: "*"})
	}
	presets := map[string][]string{ReadOnly: {"GET", "OPTIONS"}, ReadWrite: {"GET", "OPTIONS", "POST", "PUT", "PATCH"}}
	if e.Protocol == GraphQL {
		presets = map[string][]string{ReadOnly: {"query"}, ReadWrite: {"query", "mutation"}}
	}
	for _, verb := range presets[e.Access] {
		matches = append(matches, Match{Method: verb, Path: "**", OperationType: verb})
	}
	return matches
}
