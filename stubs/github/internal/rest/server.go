// Package rest serves GitHub's REST API, and git's transport, from a forge. The contract routes and
// validates each request, so a handler only translates between the wire and the forge's operations.
package rest

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

// Server answers requests from one forge.
type Server struct {
	forge    *forge.Forge
	canned   map[string]fixtures.Canned
	answers  answerCache
	requests atomic.Uint64
}

// NewServer returns a server that gives the canned replies to operations that it does not model.
func NewServer(f *forge.Forge, canned []fixtures.Canned) (*Server, error) {
	go contract.Find(http.MethodGet, "/") // indexes the routes, once a process, while the first client connects
	s := &Server{forge: f, canned: map[string]fixtures.Canned{}}
	for _, reply := range canned {
		if operations()[reply.Op] != nil {
			return nil, fmt.Errorf("%s: the stub models %s, so it takes no canned reply; to make it fail, use a fault", reply.Position, reply.Op)
		}
		s.canned[reply.Op] = reply
	}
	return s, nil
}

// Describe names the operation of a request, and says whether it writes.
func (s *Server) Describe(r *http.Request, place Place, call *ledger.Call) {
	if place.Area != AreaREST && place.Area != AreaUploads {
		s.describeWeb(r, place, call)
		return
	}
	if match, ok := route(r, place); ok {
		call.Op = match.Op.ID
	}
	call.Write = writes(r, call.Op)
}

// writes reports whether a request asks for a change. Rendering Markdown is a POST that does not.
func writes(r *http.Request, op string) bool {
	return !isRead(r) && !strings.HasPrefix(op, "markdown/")
}

func isRead(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Method == http.MethodHead || r.Method == http.MethodOptions
}

// route finds the operation. Uploading is the one that has a host of its own.
func route(r *http.Request, place Place) (contract.Match, bool) {
	match, ok := contract.Find(r.Method, place.Path)
	return match, ok && (match.Op.ID == "repos/upload-release-asset") == (place.Area == AreaUploads)
}

// Serve answers a request that is not for GraphQL.
func (s *Server) Serve(w http.ResponseWriter, r *http.Request, place Place) {
	if place.Area != AreaREST && place.Area != AreaUploads {
		s.serveWeb(w, r, place)
		return
	}
	match, routed := route(r, place)
	caller, ok := s.Admit(w, r)
	if !ok {
		return
	}
	if place.Site.Enterprise {
		w.Header()["X-Github-Enterprise-Version"] = []string{enterpriseVersion}
	}
	if !routed {
		quota, _ := s.forge.Spend(caller, forge.ResourceCore, 1)
		SetQuota(w.Header(), quota)
		WriteError(w, r, errNoRoute(r, place), forge.GeneralDocs)
		return
	}
	c := &call{View: View{place.Site, s.forge, caller}, request: r, match: match, op: operations()[match.Op.ID]}
	c.describeAccess(w.Header())
	if err := s.charge(w, c, 1); err != nil {
		WriteError(w, r, err, "")
		return
	}
	err := s.answer(c)
	entry := ledger.EntryOf(r.Context())
	entry.Needs, entry.Hint = string(c.reply.needs), c.reply.hint
	if err != nil {
		WriteError(w, r, err, contract.DocsRoot+match.Op.Details().Docs)
		return
	}
	s.write(w, c)
}

func errNoRoute(r *http.Request, place Place) error {
	err := forge.Refuse(forge.KindNotFound, RuleNoSuchPath, "Not Found")
	if _, elsewhere := contract.Find(r.Method, place.Path); elsewhere {
		return err.Because("release assets go to the upload_url of the release, and nothing else does")
	}
	return err.Because("GitHub has no %s %.200s; the nearest is %s", r.Method, place.Path, contract.Nearest(r.Method, place.Path))
}

// RuleNoSuchPath is the ledger's name for the refusal of a path that GitHub lacks.
const RuleNoSuchPath = "no-such-path"

// answer fills in the call's reply, or returns the refusal.
func (s *Server) answer(c *call) (err error) {
	if !isRead(c.request) {
		// Reading and checking the body needs no state, so it does not hold up other requests.
		c.readBody(stubs.Body(c.request))
		err = s.forge.Write(func() error { return s.run(c) })
		c.reply.needs = c.Caller.Needs()
		return err
	}
	key, now := c.cacheKey(), moment{s.forge.Version(), s.forge.Now().Unix()}
	if c.Caller.App == nil && s.answers.get(key, now, &c.reply) {
		return nil
	}
	err = s.forge.Read(func() error { return s.run(c) })
	if c.reply.needs = c.Caller.Needs(); err == nil && c.reply.status == http.StatusOK {
		if c.reply.etag = cmp.Or(c.reply.etag, c.etag()); !c.reply.volatile && c.Caller.App == nil {
			s.answers.put(key, now, c.reply)
		}
	}
	return err
}

// run refuses in GitHub's order: the credential, the repository, the permission, and then the input.
func (s *Server) run(c *call) error {
	if err := c.checkCredential(); err != nil {
		return err
	}
	if c.match.InRepo() {
		if err := c.findRepo(); err != nil || c.reply.location != "" {
			return err
		}
	}
	canned, isCanned := s.canned[c.match.Op.ID]
	if c.op == nil && !isCanned {
		return forge.Unmodelled("%s", c.match.Op.ID).
			Because("the GitHub stub does not model %s (%s %s); give it a reply under canned: in the world", c.match.Op.ID, c.match.Op.Method, c.match.Op.Template())
	}
	if err := c.checkInput(); err != nil {
		return err
	}
	if isCanned {
		c.reply.status, c.reply.contentType, c.reply.body = canned.Status, httpkit.JSONType, canned.Body
		return nil
	}
	if err := c.op.handle(c); err != nil {
		return err
	}
	return c.adaptToVersion()
}
