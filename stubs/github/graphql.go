package github

import (
	"net/http"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/github/internal/graph"
	"github.com/forgerig/forgerig/stubs/github/internal/rest"
)

func (s *Stub) serveGraphQL(w http.ResponseWriter, r *http.Request, place rest.Place) {
	if caller, ok := s.rest.Admit(w, r); ok {
		graph.Serve(w, r, rest.View{Site: place.Site, Forge: s.forge, Caller: caller})
	}
}

func (s *Stub) describeGraphQL(r *http.Request, call *ledger.Call) { graph.Describe(r, call) }

// graphQLOps returns the root fields that an entry's op can name.
func graphQLOps() []string { return graph.Ops() }

// GraphQLCanHaveField reports whether a request with the same document as this one could have a field.
func GraphQLCanHaveField(body []byte, path []string) bool { return graph.CanHaveField(body, path) }

// GraphQLCanAnswerWith reports whether a field of the response is data that this request selects.
func GraphQLCanAnswerWith(body []byte, path []string) bool { return graph.CanAnswerWith(body, path) }
