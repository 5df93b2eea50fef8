package inference

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/ledger"
)

// provider is a company's API, with its own hosts, credentials and errors.
type provider int

const (
	anyProvider provider = iota
	openAI
	anthropic
	gemini
	vertex
)

func (p provider) String() string {
	return [...]string{"", "openai", "anthropic", "gemini", "vertex"}[p]
}

const (
	geminiHost = "generativelanguage.googleapis.com"
	vertexHost = "aiplatform.googleapis.com"
)

func providerAt(host string) provider {
	switch host {
	case "api.openai.com":
		return openAI
	case "api.anthropic.com":
		return anthropic
	case geminiHost:
		return gemini
	case vertexHost, "aiplatform.us.rep.googleapis.com", "aiplatform.eu.rep.googleapis.com":
		return vertex
	}
	if strings.HasSuffix(host, "-"+vertexHost) {
		return vertex
	}
	return anyProvider
}

// route is an endpoint of a real API.
type route struct {
	provider provider
	method   string // empty for any
	// segments are those of the path: literals, a|b, {name}, {name}:verb, or a last ** for any rest.
	segments []string
	op       string
	// serve is nil for an endpoint that is not modelled.
	serve func(*request) *refusal
}

var noRoute = &route{}

func (r *route) generates() bool {
	return slices.Contains([]string{opChat, opResponses, opClaude, opGemini, opGeminiStream}, r.op)
}

// target is what a request's path, or else its body, names.
type target struct {
	version, project, location, publisher, model, id string
}

func (t *target) set(name, value string) {
	switch name {
	case "{project}":
		t.project = value
	case "{location}":
		t.location = value
	case "{model}":
		t.model = value
	case "{id}":
		t.id = value
	}
}

func (q *request) speaksClaude() bool { return q.provider == anthropic || q.publisher == "anthropic" }

func (q *request) findRoute() {
	host, _, _ := strings.Cut(strings.ToLower(q.r.Host), ":")
	q.provider, q.route = providerAt(host), noRoute
	if region, regional := strings.CutSuffix(host, "-"+vertexHost); regional && (!fixtures.IsRegion(region) || !strings.Contains(region, "-")) {
		return // as for global-aiplatform.googleapis.com, which clients often make up
	}
	if q.provider != anyProvider {
		q.findRouteOf(q.provider)
		return
	}
	// The direct port serves every provider. Where they share a path, the credential tells them apart.
	q.provider = q.credentialProvider()
	for _, p := range []provider{q.provider, openAI, anthropic, gemini, vertex} {
		if q.findRouteOf(p) {
			return
		}
	}
}

func (q *request) credentialProvider() provider {
	switch {
	case q.r.Header["X-Api-Key"] != nil || q.r.Header["Anthropic-Version"] != nil:
		return anthropic
	case httpkit.Bearer(q.r) == "" && q.googleKey() != "":
		return gemini
	}
	return openAI
}

func (q *request) findRouteOf(p provider) bool {
	all := routes()
	for i := range all {
		r := &all[i]
		if r.provider != p || r.method != "" && r.method != q.r.Method {
			continue
		}
		if t, ok := r.match(q.r.URL.Path); ok {
			q.provider, q.route, q.target = p, r, t
			return true
		}
	}
	return false
}

func (r *route) match(rest string) (t target, ok bool) {
	for i, pattern := range r.segments {
		if pattern == "**" {
			return t, true
		}
		if rest, ok = strings.CutPrefix(rest, "/"); !ok {
			return t, false
		}
		segment, _, _ := strings.Cut(rest, "/")
		rest = rest[len(segment):]
		name, value, ok := matchSegment(pattern, segment)
		if !ok {
			return t, false
		}
		t.set(name, value)
		if i == 0 {
			t.version = segment
		} else if r.segments[i-1] == "publishers" {
			t.publisher = segment
		}
	}
	return t, rest == ""
}

func matchSegment(pattern, segment string) (name, value string, ok bool) {
	if pattern[0] != '{' {
		return "", "", oneOf(pattern, func(literal string) bool { return literal == segment })
	}
	name, verbs, hasVerb := strings.Cut(pattern, ":")
	if !hasVerb {
		return name, segment, segment != ""
	}
	at := strings.LastIndexByte(segment, ':')
	return name, segment[:max(at, 0)], at > 0 && oneOf(verbs, func(verb string) bool { return verb == segment[at+1:] })
}

func oneOf(alternatives string, accept func(string) bool) bool {
	for alternative := range strings.SplitSeq(alternatives, "|") {
		if accept(alternative) {
			return true
		}
	}
	return false
}

func (q *request) notFound() *refusal {
	const rule = "unknown-endpoint"
	refused := invalid(rule, "The requested URL %s was not found on this server.", q.r.URL.Path)
	switch q.provider {
	case openAI:
		refused = invalid(rule, "Invalid URL (%s %s)", q.r.Method, q.r.URL.Path)
	case anthropic:
		refused = invalid(rule, "Not found")
	}
	return refused.withStatus(http.StatusNotFound).because("%s has no endpoint %s %s", q.r.Host, q.r.Method, q.r.URL.Path)
}

// checkRoute returns an error if no endpoint has a filter's method and path.
func checkRoute(f ledger.Filter) error {
	glob := strings.Split(strings.TrimPrefix(f.Path, "/"), "/")
	var known []string
	for _, r := range routes() {
		if (f.Method == "" || r.method == "" || f.Method == r.method) && (f.Path == "" || overlap(glob, r.segments)) {
			return nil
		}
		if r.serve != nil {
			known = append(known, r.method+" /"+strings.Join(r.segments, "/"))
		}
	}
	asked := strings.TrimSpace(f.Method + " " + f.Path)
	return fmt.Errorf("no model API has the endpoint %s%s", asked, suggest.Hint(asked, known))
}

// overlap reports whether some path matches both a filter's glob and a route's segments.
func overlap(glob, segments []string) bool {
	switch {
	case slices.Equal(segments, []string{"**"}):
		return true
	case len(glob) == 0:
		return len(segments) == 0
	case glob[0] == "**":
		// Any rest of an endpoint that is not modelled would match, and so hide a typo after the stars.
		return overlap(glob[1:], segments) || len(segments) > 0 && !slices.Contains(segments[1:], "**") && overlap(glob, segments[1:])
	case len(segments) == 0:
		return false
	}
	return segmentsOverlap(glob[0], segments[0]) && overlap(glob[1:], segments[1:])
}

func segmentsOverlap(glob, pattern string) bool {
	if pattern[0] == '{' {
		_, verbs, hasVerb := strings.Cut(pattern, ":")
		at := strings.LastIndexByte(glob, ':')
		if !hasVerb {
			return at < 0 || strings.HasPrefix(glob, "ft:")
		}
		if at < 0 {
			at = strings.LastIndexByte(glob, '*') - 1
		}
		glob, pattern = glob[max(at+1, 0):], verbs
	}
	return oneOf(pattern, func(literal string) bool {
		matched, _ := path.Match(glob, literal) // a bad glob matches nothing
		return matched
	})
}
