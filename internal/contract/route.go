package contract

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Route is a path that leads to an operation.
type Route struct {
	Op *Operation
	// Path is the operation's own template, or one that GitHub also serves.
	Path string
}

const (
	repoPrefix   = "/repos/{owner}/{repo}"
	repoByPrefix = "/repositories/{repository_id:int}"
)

// unpublished are paths that GitHub serves, and clients use, although the description lacks them.
var unpublished = map[string][]string{
	"git/get-ref":                        {"/git/refs/{ref...}"},
	"git/list-matching-refs":             {"/git/refs", "/git/refs/", "/git/matching-refs", "/git/matching-refs/"},
	"repos/get-content":                  {"/contents", "/contents/"},
	"repos/get-readme":                   {"/readme/"},
	"repos/download-tarball-archive":     {"/tarball", "/tarball/"},
	"repos/download-zipball-archive":     {"/zipball", "/zipball/"},
	"repos/list-commit-statuses-for-ref": {"/statuses/{ref...}"},
	"repos/get-combined-status-for-ref":  {"/status/{ref...}"},
}

// Routes returns every route that names its repository by owner and name.
var Routes = sync.OnceValue(func() []Route { return routesOf(Operations()) })

func routesOf(ops []*Operation) []Route {
	routes := make([]Route, 0, len(ops)+16)
	for _, op := range ops {
		routes = append(routes, Route{op, op.Path})
		for _, path := range unpublished[op.ID] {
			routes = append(routes, Route{op, repoPrefix + path})
		}
	}
	return routes
}

// node is a step of the paths' tree. A literal wins over a parameter.
type node struct {
	segment string
	// literals is a list, which is far quicker to build than a map, and as quick to search at this size.
	literals               []*node
	integer, text, several *node
	routes                 []Route
}

var root = sync.OnceValue(func() *node { return newTree(Routes()) })

func newTree(routes []Route) *node {
	root := &node{}
	for _, route := range routes {
		end := root.descend(route.Path)
		end.routes = append(end.routes, route)
	}
	*root.descend(repoByPrefix) = *root.descend(repoPrefix)
	return root
}

func (n *node) descend(template string) *node {
	for segment := range strings.SplitSeq(template[1:], "/") {
		n = n.child(segment)
	}
	return n
}

func (n *node) child(segment string) *node {
	slot := &n.text
	switch {
	case !strings.HasPrefix(segment, "{"):
		next := n.literal(segment)
		if next == nil {
			next = &node{segment: segment}
			n.literals = append(n.literals, next)
		}
		return next
	case strings.HasSuffix(segment, ":int}"):
		slot = &n.integer
	case strings.HasSuffix(segment, "...}"):
		slot = &n.several
	}
	if *slot == nil {
		*slot = &node{}
	}
	return *slot
}

// literal searches from the end, since the routes come in order of path.
func (n *node) literal(segment string) *node {
	for _, next := range slices.Backward(n.literals) {
		if next.segment == segment {
			return next
		}
	}
	return nil
}

// Match is the route that a request is for, and the values of its parameters.
type Match struct {
	Route
	// RepositoryID is set when the path names the repository by its id, and so has no owner or repo.
	RepositoryID int64

	values [8]string
}

// Find routes a request. The path is still escaped, so that %2F stays inside its parameter.
// As on GitHub, HEAD goes where GET does, and POST stands in for PATCH where it has no other meaning.
func Find(method, path string) (Match, bool) {
	var m Match
	if !strings.HasPrefix(path, "/") {
		return m, false
	}
	if method == http.MethodHead {
		method = http.MethodGet
	}
	if !root().walk(&m, method, path, 0) && (method != http.MethodPost || !root().walk(&m, http.MethodPatch, path, 0)) {
		return Match{}, false
	}
	if strings.HasPrefix(path, "/repositories/") {
		m.RepositoryID, _ = strconv.ParseInt(m.values[0], 10, 64)
		copy(m.values[1:], m.values[:])
		m.values[0], m.values[1] = "", ""
	}
	return m, true
}

// walk matches the rest of a path, which is empty or starts with a slash.
func (n *node) walk(m *Match, method, path string, depth int) bool {
	if n == nil {
		return false
	}
	if path == "" {
		for _, m.Route = range n.routes {
			if m.Op.Method == method {
				return true
			}
		}
		return false
	}
	end := segmentEnd(path, 0)
	segment := path[1:end]
	if n.literal(segment).walk(m, method, path[end:], depth) {
		return true
	}
	if segment == "" && n.several == nil {
		return false
	}
	m.values[depth] = segment
	if isInteger(segment) && n.integer.walk(m, method, path[end:], depth+1) || n.text.walk(m, method, path[end:], depth+1) {
		return true
	}
	// The shortest value comes first, so that in /commits/a/b/status the last segment is not part of the ref.
	for ; n.several != nil && len(path) > 1; end = segmentEnd(path, end) {
		if m.values[depth] = path[1:end]; n.several.walk(m, method, path[end:], depth+1) {
			return true
		}
		if end == len(path) {
			break
		}
	}
	return false
}

// segmentEnd returns the end of the segment whose slash is at start.
func segmentEnd(path string, start int) int {
	if i := strings.IndexByte(path[start+1:], '/'); i >= 0 {
		return start + 1 + i
	}
	return len(path)
}

func isInteger(segment string) bool {
	return segment != "" && len(segment) < 19 && strings.Trim(segment, "0123456789") == ""
}

// Param returns a decoded parameter of the path, or "" if the route has none of that name.
func (m *Match) Param(name string) string {
	template := m.Path
	for i := 0; ; i++ {
		_, after, found := strings.Cut(template, "{")
		if !found {
			return ""
		}
		if template = after; after[:strings.IndexAny(after, ":.}")] == name {
			value, _ := url.PathUnescape(m.values[i]) // net/http has refused a bad escape
			return value
		}
	}
}

// InRepo reports whether the path names a repository.
func (m *Match) InRepo() bool { return strings.HasPrefix(m.Path, repoPrefix) }
