package github

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/github/internal/rest"
)

// ServeHTTP implements http.Handler.
func (s *Stub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if place := rest.Locate(r); place.Area == rest.AreaGraphQL {
		s.serveGraphQL(w, r, place)
	} else {
		s.rest.Serve(w, r, place)
	}
}

// Describe implements stubs.Service.
func (s *Stub) Describe(r *http.Request, call *ledger.Call) {
	place := rest.Locate(r)
	call.Path, _ = url.PathUnescape(place.Path) // net/http has refused a bad escape
	call.Actor = s.forge.ActorOf(r.Header.Get("Authorization"))
	if place.Area == rest.AreaGraphQL {
		s.describeGraphQL(r, call)
	} else {
		s.rest.Describe(r, place, call)
	}
}

// Simulates implements stubs.Service.
func (s *Stub) Simulates(kind string) bool {
	return slices.Contains([]string{stubs.FaultRateLimit, stubs.FaultSecondaryLimit, stubs.FaultExpiredToken}, kind)
}

// ServeFault implements stubs.Service.
func (s *Stub) ServeFault(w http.ResponseWriter, r *http.Request, fault stubs.Fault) {
	if fault.Kind != stubs.FaultExpiredToken {
		s.rest.ServeFault(w, r, rest.Locate(r), fault)
		return
	}
	if caller, err := s.forge.Authenticate(r.Header.Get("Authorization")); err == nil && caller.Installation() != nil {
		caller.Token.End("was expired by a fault, and the client must mint another")
	}
	s.ServeHTTP(w, r)
}
