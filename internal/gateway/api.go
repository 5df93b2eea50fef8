package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/internal/suggest"
)

const maxMessageBytes = 4 << 20

// roleAnyone and rolePlatform extend the workspace roles, for operations outside any workspace.
const (
	roleAnyone   = "anyone"
	rolePlatform = "platform"
)

// call is one control request by a caller who has signed in.
type call struct {
	*http.Request
	caller
	body []byte
	// workspace is the one in the path, once the caller's role in it has been checked.
	workspace *workspace
}

// operation returns the message to answer with, or nil for none.
type operation func(c *call) (any, error)

func (g *Gateway) controlHandler() http.Handler {
	const in = "/v1/workspaces/{workspace}"
	mux := http.NewServeMux()
	for _, route := range []struct {
		pattern, role string
		run           operation
	}{
		{"GET /v1/info", roleAnyone, g.info},
		{"GET /v1/workspaces", roleAnyone, g.listWorkspaces},
		{"POST /v1/workspaces", rolePlatform, g.createWorkspace},
		{"DELETE " + in, rolePlatform, g.deleteWorkspace},
		{"GET " + in + "/members", control.RoleUser, listMembers},
		{"POST " + in + "/members", control.RoleAdmin, setMember},
		{"DELETE " + in + "/members/{name}", control.RoleAdmin, removeMember},
		{"GET " + in + "/providers", control.RoleUser, listProviders},
		{"POST " + in + "/providers", control.RoleAdmin, createProvider},
		{"GET " + in + "/providers/{name}", control.RoleUser, getProvider},
		{"PUT " + in + "/providers/{name}/credential", control.RoleAdmin, rotateCredential},
		{"DELETE " + in + "/providers/{name}", control.RoleAdmin, deleteProvider},
		{"GET " + in + "/inference", control.RoleUser, getRoute},
		{"DELETE " + in + "/inference", control.RoleAdmin, deleteRoute},
		{"GET " + in + "/sandboxes", control.RoleUser, listSandboxes},
		{"DELETE " + in + "/sandboxes/{name}", control.RoleUser, deleteSandbox},
	} {
		mux.Handle(route.pattern, g.handle(func(c *call) (any, error) { return g.as(route.role, c, route.run) }))
	}
	// These do slow work, and so take the lock themselves.
	mux.Handle("PUT "+in+"/inference", g.handle(g.setRoute))
	mux.Handle("POST "+in+"/sandboxes", g.handle(g.createSandbox))
	mux.HandleFunc("GET "+in+"/sandboxes/{name}/proxy", g.serveTunnel)
	return mux
}

func (g *Gateway) handle(run operation) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c, err := g.newCall(w, r)
		var message any
		if err == nil {
			message, err = run(c)
		}
		switch {
		case err != nil:
			writeError(w, err)
		case message == nil:
			w.WriteHeader(http.StatusNoContent)
		default:
			httpkit.WriteJSON(w, http.StatusOK, message)
		}
	}
}

func (g *Gateway) newCall(w http.ResponseWriter, r *http.Request) (*call, error) {
	who, err := g.authenticate(r)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessageBytes))
	if err != nil {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the request is cut short, or over the limit of %d MiB", maxMessageBytes>>20)
	}
	return &call{Request: r, caller: who, body: body}, nil
}

// as runs an operation under the lock, if the caller has the role.
func (g *Gateway) as(role string, c *call, run operation) (any, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if role == rolePlatform && !c.platformAdmin {
		return nil, refuse(http.StatusForbidden, "that takes a platform admin, and %q is not one", c.subject)
	}
	if name := c.PathValue("workspace"); name != "" {
		c.workspace = g.workspaces[name]
		switch {
		case c.platformAdmin && c.workspace == nil:
			return nil, notFound("workspace", name, g.workspaces)
		case c.workspace == nil || c.role() == "": // one answer for both, so that it does not tell which workspaces exist
			return nil, refuse(http.StatusForbidden, "%q is not a member of the workspace %q", c.subject, name)
		case role == control.RoleAdmin && c.role() != control.RoleAdmin:
			return nil, refuse(http.StatusForbidden, "that takes an admin of the workspace %q, and %q is a user", name, c.subject)
		}
		now := g.config.Now()
		c.workspace.endSandboxes(func(s *sandbox) bool { return now.After(s.Expires) })
	}
	return run(c)
}

func (c *call) role() string {
	if c.platformAdmin {
		return control.RoleAdmin
	}
	return c.workspace.members[c.subject]
}

func (g *Gateway) info(c *call) (any, error) {
	return control.Info{Hermetic: g.config.Hermetic, Subject: c.subject, PlatformAdmin: c.platformAdmin}, nil
}

func refuse(status int, format string, args ...any) error {
	return &control.Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

func notFound[T any](kind, name string, known map[string]T) error {
	return refuse(http.StatusNotFound, "there is no %s %q%s", kind, name, suggest.Hint(name, slices.Sorted(maps.Keys(known))))
}

var dnsLabel = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`)

// checkNew returns an error unless name is well formed and free.
func checkNew[T any](kind, name string, known map[string]T) error {
	if !dnsLabel.MatchString(name) || len(name) > 63 {
		return fmt.Errorf("the %s name %q must be up to 63 lower-case letters, digits and inner dashes", kind, name)
	}
	if _, taken := known[name]; taken {
		return refuse(http.StatusConflict, "the %s %q exists already", kind, name)
	}
	return nil
}

// describeAll returns a message for each item, in order of name.
func describeAll[T, M any](items map[string]T, describe func(name string, item T) M) []M {
	messages := []M{}
	for _, name := range slices.Sorted(maps.Keys(items)) {
		messages = append(messages, describe(name, items[name]))
	}
	return messages
}

// writeError takes an error with no status of its own for a mistake in the request.
func writeError(w http.ResponseWriter, err error) {
	refusal, ok := errors.AsType[*control.Error](err)
	if !ok {
		refusal = &control.Error{Status: http.StatusBadRequest, Message: err.Error()}
	}
	if errors.Is(err, errExpired) {
		w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token", error_description="expired"`)
	} else if refusal.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	httpkit.WriteJSON(w, refusal.Status, refusal)
}

// decode refuses unknown fields, so that a newer client's restriction is never dropped unseen.
func decode[T any](c *call) (message T, err error) {
	decoder := json.NewDecoder(bytes.NewReader(c.body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&message); err != nil {
		return message, fmt.Errorf("read the request: %w", err)
	}
	return message, nil
}
