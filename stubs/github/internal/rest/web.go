package rest

import (
	"net/http"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

// WebOps are the ledger's names for what is served outside the API.
var WebOps []string

func (s *Server) describeWeb(*http.Request, Place, *ledger.Call) {}

func (s *Server) serveWeb(w http.ResponseWriter, r *http.Request, place Place) {
	WriteError(w, r, forge.Unmodelled("the web page %s", place.Path), "")
}
