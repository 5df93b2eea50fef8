package rest

import (
	"errors"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// webRoute is something that is served outside the API, under /OWNER/REPO.
type webRoute struct {
	op     string
	area   Area
	method string
	// pattern matches the rest of the path, and for git's first request "?" and the service.
	pattern string
	serve   func(*webCall) error
}

const opPush = "git/push"

func webRoutes() []webRoute {
	return []webRoute{
		{"git/advertise-fetch", AreaWeb, http.MethodGet, `info/refs\?git-upload-pack`, advertiseFetch},
		{"git/fetch", AreaWeb, http.MethodPost, `git-upload-pack`, serveFetch},
		{"git/advertise-push", AreaWeb, http.MethodGet, `info/refs\?git-receive-pack`, advertisePush},
		{opPush, AreaWeb, http.MethodPost, `git-receive-pack`, servePush},
		{"web/pull-diff", AreaWeb, http.MethodGet, `pull/(\d+)\.(diff|patch)`, downloadPull},
		{"web/commit-diff", AreaWeb, http.MethodGet, `commit/(.+)\.(diff|patch)`, downloadCommit},
		{"web/compare-diff", AreaWeb, http.MethodGet, `compare/(.+)\.(diff|patch)`, downloadComparison},
		{"web/raw", AreaWeb, http.MethodGet, `raw/(.+)`, redirectToRaw},
		{"web/archive", AreaWeb, http.MethodGet, `archive/(.+)\.(tar\.gz|zip)`, redirectToCodeload},
		{"web/release-asset", AreaWeb, http.MethodGet, `releases/(?:download/(.+)|latest/download)/([^/]+)`, downloadAsset},
		{"raw/get-file", AreaRaw, http.MethodGet, `(.+)`, downloadFile},
		{"codeload/get-archive", AreaCodeload, http.MethodGet, `(legacy\.)?(tar\.gz|zip)/(.+)`, downloadArchive},
	}
}

// WebOps are the ledger's names for what is served outside the API.
var WebOps = lists.Map(webRoutes(), func(route webRoute) string { return route.op })

var webPatterns = sync.OnceValue(func() []*regexp.Regexp {
	return lists.Map(webRoutes(), func(route webRoute) *regexp.Regexp { return regexp.MustCompile(`^` + route.pattern + `$`) })
})

// webCall is one request outside the API. Its handler takes the forge's lock itself, so that a
// long transfer holds up nobody.
type webCall struct {
	View
	w           http.ResponseWriter
	r           *http.Request
	owner, name string
	// parts are the groups of the route's pattern.
	parts []string
}

func findWebRoute(r *http.Request, place Place) (webRoute, *webCall) {
	path, _ := url.PathUnescape(place.Path) // net/http has refused a bad escape
	if isPatchHost(r) {
		path = strings.TrimPrefix(path, "/raw")
	}
	segments := strings.SplitN(path, "/", 4)
	if len(segments) < 4 {
		return webRoute{}, nil
	}
	rest := segments[3]
	if rest == "info/refs" {
		rest += "?" + r.URL.Query().Get("service")
	}
	for i, route := range webRoutes() {
		if route.area == place.Area && route.method == strings.Replace(r.Method, http.MethodHead, http.MethodGet, 1) {
			if match := webPatterns()[i].FindStringSubmatch(rest); match != nil {
				return route, &webCall{r: r, owner: segments[1], name: strings.TrimSuffix(segments[2], ".git"), parts: match[1:]}
			}
		}
	}
	return webRoute{}, nil
}

func (s *Server) describeWeb(r *http.Request, place Place, call *ledger.Call) {
	route, _ := findWebRoute(r, place)
	call.Op, call.Write = route.op, route.op == opPush || route.op == "" && !isRead(r)
}

func (s *Server) serveWeb(w http.ResponseWriter, r *http.Request, place Place) {
	route, c := findWebRoute(r, place)
	if c == nil {
		WriteError(w, r, forge.Unmodelled("the web page %s", place.Path), "")
		return
	}
	c.View, c.w = View{place.Site, s.forge, &forge.Caller{}}, w
	err := route.serve(c)
	if ledger.EntryOf(r.Context()).Needs = string(c.Caller.Needs()); err == nil {
		return
	}
	refusal := Explain(r, err)
	if refusal.Kind == forge.KindUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
	}
	w.Header().Set("Content-Type", textType)
	w.WriteHeader(int(refusal.Kind))
	_, _ = w.Write([]byte(refusal.Message)) // nothing can be done for a client that has left
}

const textType = "text/plain; charset=utf-8"

// authenticate sets the caller, who stays anonymous on an error.
func (c *webCall) authenticate() error {
	caller, err := c.Forge.Authenticate(c.r.Header.Get("Authorization"))
	if err != nil {
		return err
	}
	if caller.App != nil {
		return forge.ErrBadCredentials("jwt-for-token", "this takes an installation token, and the credential is the App's JWT")
	}
	c.Caller = caller
	return nil
}

// readable returns the repository if the caller may read its files. It needs the lock.
func (c *webCall) readable() (*forge.Repo, error) {
	repo, err := c.Forge.Repo(c.Caller, c.owner, c.name)
	if err != nil {
		return nil, err
	}
	return repo, c.Caller.Require(repo, forge.NeedContentsRead, forge.RoleRead)
}

func (c *webCall) send(contentType string, body []byte) error {
	c.w.Header().Set("Content-Type", contentType)
	_, _ = c.w.Write(body) // nothing can be done for a client that has left
	return nil
}

// stream lets git write the answer. Git words its own refusals, which the ledger then only notes.
func (c *webCall) stream(contentType string, write func() error) error {
	c.w.Header().Set("Content-Type", contentType)
	err := write()
	if c.r.Context().Err() != nil {
		return nil
	}
	if _, refused := errors.AsType[*exec.ExitError](err); !refused {
		return err
	}
	entry := ledger.EntryOf(c.r.Context())
	entry.Rule, entry.Hint = "git-refused", err.Error()
	return nil
}
