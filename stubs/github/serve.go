package github

import (
	"net/http"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
)

// ServeHTTP implements http.Handler.
func (s *Stub) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusNotImplemented)
}

// Describe implements stubs.Service.
func (s *Stub) Describe(*http.Request, *ledger.Call) {}

// Simulates implements stubs.Service.
func (s *Stub) Simulates(string) bool { return false }

// ServeFault implements stubs.Service.
func (s *Stub) ServeFault(w http.ResponseWriter, _ *http.Request, f stubs.Fault) {
	w.WriteHeader(f.Status)
}

// CheckFilter implements stubs.Service.
func (s *Stub) CheckFilter(ledger.Filter) error { return nil }
