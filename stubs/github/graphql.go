package github

import (
	"net/http"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/rest"
)

func (s *Stub) serveGraphQL(w http.ResponseWriter, r *http.Request, _ rest.Place) {
	if _, ok := s.rest.Admit(w, r); ok {
		rest.WriteError(w, r, forge.Unmodelled("GraphQL"), "")
	}
}

func (s *Stub) describeGraphQL(*http.Request, *ledger.Call) {}

// graphQLOps returns the root fields that an entry's op can name.
func graphQLOps() []string { return nil }
