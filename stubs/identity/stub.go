// Package identity is the identity stub: Google's token endpoint and an OIDC issuer, both on the rig's clock.
package identity

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
)

// Stub is a stubs.Service.
type Stub struct {
	google    *google
	issuer    *issuer
	endpoints []endpoint
}

var _ stubs.Service = (*Stub)(nil)

type endpoint struct {
	host, method, path, op string
	// serve returns the body of a 200, or a *refusal. It is nil for an endpoint that is not modelled.
	serve func(*http.Request) (any, error)
	// actor says who the request claims to be, if the claim holds.
	actor  func(*http.Request) string
	origin string
}

// New builds the stub. It makes no key until one is needed.
func New(cfg stubs.Config) (*Stub, error) {
	s := &Stub{google: newGoogle(cfg), issuer: newIssuer(cfg)}
	s.endpoints = slices.Concat(s.google.endpoints(), s.issuer.endpoints())
	return s, nil
}

// Serves implements stubs.Service.
func (s *Stub) Serves(host string) bool {
	return slices.ContainsFunc(s.endpoints, func(e endpoint) bool { return e.host == host })
}

// find returns the request's endpoint, whatever its method. An endpoint's path that ends in a slash covers those below it.
func (s *Stub) find(r *http.Request) (endpoint, bool) {
	host, _, _ := strings.Cut(strings.ToLower(r.Host), ":")
	for _, e := range s.endpoints {
		if e.host == host && (e.path == r.URL.Path || strings.HasSuffix(e.path, "/") && strings.HasPrefix(r.URL.Path, e.path)) {
			return e, true
		}
	}
	return endpoint{}, false
}

// Describe implements stubs.Service.
func (s *Stub) Describe(r *http.Request, call *ledger.Call) {
	e, _ := s.find(r)
	call.Op = e.op
	if e.origin != "" {
		call.Origin = e.origin
	}
	if e.actor != nil {
		call.Actor = e.actor(r)
	}
}

// ServeHTTP implements http.Handler.
func (s *Stub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := s.serve(r)
	if err != nil {
		refuse(w, r, err)
		return
	}
	writeUncached(w, http.StatusOK, body)
}

func (s *Stub) serve(r *http.Request) (any, error) {
	switch e, found := s.find(r); {
	case !found:
		return nil, &refusal{status: http.StatusNotFound, rule: "unknown-endpoint", Code: "not_found", Description: "Not Found"}
	case e.serve == nil:
		return nil, unmodelled(r.Method + " " + r.Host + r.URL.Path)
	case e.method != "" && e.method != r.Method:
		return nil, &refusal{status: http.StatusMethodNotAllowed, rule: "wrong-method", Code: "invalid_request", Description: "Use " + e.method}
	default:
		return e.serve(r)
	}
}

// Simulates implements stubs.Service.
func (s *Stub) Simulates(kind string) bool { return kind == stubs.FaultRateLimit }

// ServeFault implements stubs.Service.
func (s *Stub) ServeFault(w http.ResponseWriter, r *http.Request, fault stubs.Fault) {
	status, code := fault.Status, "invalid_request"
	if fault.Kind == stubs.FaultRateLimit {
		status = http.StatusTooManyRequests
		w.Header().Set("Retry-After", fmt.Sprintf("%.0f", max(fault.Wait.Seconds(), 1)))
	}
	switch {
	case status == http.StatusUnauthorized:
		code = "invalid_client"
	case status == http.StatusTooManyRequests:
		code = "rate_limit_exceeded"
	case status == http.StatusServiceUnavailable:
		code = "temporarily_unavailable"
	case status >= http.StatusInternalServerError:
		code = "server_error"
	}
	refuse(w, r, &refusal{status: status, Code: code, Description: http.StatusText(status)})
}

// CheckFilter implements stubs.Service.
func (s *Stub) CheckFilter(f ledger.Filter) error {
	var ops, hosts, paths []string
	reachable := false
	for _, e := range s.endpoints {
		hosts, paths = append(hosts, e.host), append(paths, e.path)
		if e.op != "" && !slices.Contains(ops, e.op) {
			ops = append(ops, e.op)
		}
		reachable = reachable || f.MatchesPath(e.path) && (f.Method == "" || e.method == "" || f.Method == e.method)
	}
	if !reachable {
		return fmt.Errorf("the identity stub has no endpoint %s%s", strings.TrimSpace(f.Method+" "+f.Path), suggest.Hint(f.Path, paths))
	}
	actors := s.google.cfg.World.Identity.GoogleAccounts()
	for _, client := range s.issuer.clients {
		actors = append(actors, client.ID)
	}
	return stubs.CheckTerms(f, map[string][]string{"op": ops, "actor": actors, "host": slices.Compact(hosts)})
}

// Env implements stubs.Service. It writes Google's credential files into the stub's folder.
func (s *Stub) Env() ([]string, error) {
	env, err := s.google.env()
	return slices.Concat(env, s.issuer.env()), err
}

func writeUncached(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Cache-Control", "no-store")
	httpkit.WriteJSON(w, status, body)
}
