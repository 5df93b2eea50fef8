// Package linear is a stub of Linear's GraphQL API and OAuth token endpoint, over one workspace.
package linear

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

const (
	apiHost = "api.linear.app"

	graphqlPath = "/graphql"
	tokenPath   = "/oauth/token"
	revokePath  = "/oauth/revoke"

	tokenOp  = "oauth/token"
	revokeOp = "oauth/revoke"
)

var hosts = []string{apiHost, "linear.app", "uploads.linear.app"}

// Stub is Linear. It implements stubs.Service.
type Stub struct {
	config                         stubs.Config
	apiKey, clientID, clientSecret string

	mu          sync.Mutex
	workspace   *workspace
	credentials map[string]*credential
	quotas      map[*user]*quota
}

// New returns a stub that holds the world's workspace.
func New(config stubs.Config) (*Stub, error) {
	s := &Stub{
		config:       config,
		apiKey:       config.Issue(ledger.Linear, "linear-api-key", apiKeyPrefix),
		clientID:     strings.ReplaceAll(uuidOf("client"), "-", ""),
		clientSecret: config.Issue(ledger.Linear, "linear-client-secret", ""),
		workspace:    newWorkspace(config.World.Linear, config.Now),
		credentials:  map[string]*credential{},
		quotas:       map[*user]*quota{},
	}
	s.credentials[s.apiKey] = &credential{user: s.workspace.users[0], scopes: []string{"write"}}
	return s, nil
}

// Serves implements stubs.Service.
func (s *Stub) Serves(host string) bool { return slices.Contains(hosts, host) }

// Env implements stubs.Service.
func (s *Stub) Env() ([]string, error) {
	return []string{"LINEAR_API_KEY=" + s.apiKey, "LINEAR_CLIENT_ID=" + s.clientID, "LINEAR_CLIENT_SECRET=" + s.clientSecret}, nil
}

// Describe implements stubs.Service.
func (s *Stub) Describe(r *http.Request, call *ledger.Call) {
	switch r.URL.Path {
	case tokenPath:
		call.Op = tokenOp
		if s.knowsClient(r) {
			call.Actor = s.workspace.app.name
		}
		return
	case revokePath:
		call.Op = revokeOp
	case graphqlPath:
		if request, err := readRequest(r); err == nil {
			call.Op, call.Write = schema().Describe(request)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.credentials[presented(r)]; c != nil {
		call.Actor = c.user.name
	}
}

// ServeHTTP implements stubs.Service.
func (s *Stub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	route := r.Method + " " + r.URL.Path
	if host, _, _ := strings.Cut(r.Host, ":"); host != apiHost && s.Serves(host) {
		route = r.Method + " " + host + r.URL.Path
	}
	switch route {
	case "POST " + graphqlPath:
		s.serveGraphQL(w, r)
	case "POST " + tokenPath:
		s.serveToken(w, r)
	case "POST " + revokePath:
		s.serveRevoke(w, r)
	default:
		refuse(w, r, unmodelled(graphql.Unmodelled(route).Error()))
	}
}

// Simulates implements stubs.Service.
func (s *Stub) Simulates(kind string) bool {
	return kind == stubs.FaultRateLimit || kind == stubs.FaultExpiredToken
}

// ServeFault implements stubs.Service.
func (s *Stub) ServeFault(w http.ResponseWriter, r *http.Request, fault stubs.Fault) {
	switch {
	case fault.Kind == stubs.FaultExpiredToken:
		s.revoke(presented(r))
		s.ServeHTTP(w, r)
	case fault.Kind == stubs.FaultRateLimit || fault.Status == http.StatusTooManyRequests:
		e := s.pretendExhausted(w.Header(), r, fault.Wait)
		if fault.Kind == stubs.FaultStatus {
			e.status = fault.Status
		}
		refuse(w, r, e)
	default:
		refuse(w, r, statusError(fault.Status))
	}
}

// CheckFilter implements stubs.Service.
func (s *Stub) CheckFilter(f ledger.Filter) error {
	if paths := []string{graphqlPath, tokenPath, revokePath}; !slices.ContainsFunc(paths, f.MatchesPath) {
		return fmt.Errorf("the Linear stub has no path %s%s", f.Path, suggest.Hint(f.Path, paths))
	}
	if f.Method != "" && f.Method != http.MethodPost {
		return fmt.Errorf("the Linear stub takes POST alone, not %s; for mutations, write write=true", f.Method)
	}
	var actors []string
	for _, u := range s.workspace.users {
		actors = append(actors, u.name)
	}
	return stubs.CheckTerms(f, map[string][]string{
		"op": append(schema().RootFields(), tokenOp, revokeOp), "actor": actors, "host": hosts,
	})
}

// CanHaveField reports whether a GraphQL request with the same document as this one could have a field.
func CanHaveField(body []byte, path []string) bool { return schema().CanHaveField(body, path) }

// CanAnswerWith reports whether a field of the response is data that this request selects.
func CanAnswerWith(body []byte, path []string) bool { return schema().CanAnswerWith(body, path) }
